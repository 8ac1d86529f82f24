package driver

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cuda/include"
	"github.com/whet-compiler/whet/internal/cuda/kernel"
	"github.com/whet-compiler/whet/internal/cuda/source"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/llvm"
	"github.com/whet-compiler/whet/internal/parallel"
)

const cudaLanguage = "cu"

func (s *Session) writeCUDAHeaders() (string, error) {
	directory, err := s.scratchPath("cuda")
	if err != nil {
		return "", err
	}
	files, err := include.Files()
	if err != nil {
		return "", err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, text := range files {
		path := filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return "", err
		}
	}
	return directory, nil
}

// cudaFlags returns clang's flags for the host side of a CUDA source. The
// other sources of such a program may include the headers too.
func (s *Session) cudaFlags(input Input) ([]string, error) {
	if s.cudaHeaders == nil {
		return nil, nil
	}
	headers, err := s.cudaHeaders()
	if err != nil {
		return nil, err
	}
	// nvcc's host compiler finds omp.h without being asked for OpenMP.
	openMP, err := s.openMPHeaders()
	flags := source.HeaderFlags(headers)
	if !s.options.OpenMP {
		flags = append(flags, openMP...)
	}
	if err != nil || input.Language.Name != cudaLanguage {
		return flags, err
	}
	remapping, err := s.closeChevrons(input)
	return slices.Concat(flags, source.HostFlags(headers), remapping), err
}

// closeChevrons returns flags that show clang a source with its launches spelled as it wants, if they are not.
func (s *Session) closeChevrons(input Input) ([]string, error) {
	text, err := s.read(input)
	text, changed := source.CloseChevrons(text)
	if !changed || s.streamed[input.Path] != nil {
		return nil, err
	}
	path, err := s.scratchFile("closed.cu", []byte(text))
	return []string{"-Xclang", "-remap-file", "-Xclang", asArgument(input.Path) + ";" + path}, err
}

// withoutCUDAHeaders takes the headers, which go with the session, out of a rule for make.
func (s *Session) withoutCUDAHeaders(rule string) string {
	if s.cudaHeaders == nil {
		return rule
	}
	directory, _ := s.cudaHeaders() // clang has read them
	return regexp.MustCompile(regexp.QuoteMeta(strings.ReplaceAll(directory, " ", `\ `))+`\S*`).ReplaceAllString(rule, "")
}

// translateCUDA returns the host's IR, and keeps the device's for addDeviceCode.
func (s *Session) translateCUDA(u *unit) (host string, err error) {
	var deviceMessages strings.Builder
	var hostErr error
	err = parallel.Each(parallel.Workers(2), 2, func(_, side int) error {
		if side == 0 {
			host, hostErr = s.translate(u)
			return nil
		}
		return s.translateDevice(u, &deviceMessages)
	})
	// If the host side failed, the device's messages would repeat its own.
	if hostErr == nil && deviceMessages.Len() > 0 {
		say(u.messages, strings.TrimSuffix(deviceMessages.String(), "\n"))
	}
	if source.LaunchesFromDevice(deviceMessages.String()) {
		return "", problem("%s launches a kernel from device code: dynamic parallelism is not supported", u.input.Name())
	}
	return host, cmp.Or(hostErr, err)
}

func (s *Session) translateDevice(u *unit, messages io.Writer) (err error) {
	side := &unit{input: u.input, positions: u.positions || s.options.CheckKernels, messages: messages}
	side.keepNames, side.countsPath, side.unusedFlags = u.keepNames, u.countsPath, u.unusedDeviceFlags
	u.deviceText, err = s.translate(side, source.DeviceFlags()...)
	return err
}

// addDeviceCode compiles a CUDA source's kernels into its host module.
func (s *Session) addDeviceCode(u *unit, host *ir.Module) error {
	if u.deviceText == "" {
		if err := s.translateDevice(u, u.messages); err != nil {
			return err
		}
	}
	options := s.readerOptions(u)
	options.Device = true
	deviceModule, err := llvm.Read(u.input.textName(), u.deviceText, options)
	if err == nil {
		err = s.addProbes(u, deviceModule, true)
	}
	if err != nil {
		return err
	}
	u.remarks, err = source.Join(host, deviceModule, s.kernelOptions(u))
	return err
}

func (s *Session) kernelOptions(u *unit) kernel.Options {
	options := kernel.Options{
		Target:      s.cpu,
		Optimize:    u.optimizeIR,
		Check:       s.options.CheckKernels,
		WantRemarks: s.options.Remarks,
		Verify:      s.options.Verify,
	}
	if u.counting != nil {
		options.Count = u.counting.Advance
	}
	return options
}
