// Package source owns what is particular to CUDA source files: how clang is
// asked for their two sides, and how these become one module.
package source

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/cuda/include"
	"github.com/whet-compiler/whet/internal/cuda/kernel"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// HeaderDirectory is where positions say that the CUDA headers are.
const HeaderDirectory = "/whet/cuda"

// HeaderFlags let any source find the CUDA headers in a temporary directory,
// whose name stays out of the output.
func HeaderFlags(directory string) []string {
	return []string{"-isystem", directory, "-ffile-prefix-map=" + directory + "=" + HeaderDirectory}
}

// HostFlags make clang compile the host side of a source, with no file of NVIDIA's.
func HostFlags(directory string) []string {
	return []string{
		"--cuda-host-only", "-nocudainc", "-nocudalib", "--cuda-gpu-arch=sm_70", "--no-cuda-version-check", "-Wno-unknown-cuda-version",
		"-include", filepath.Join(directory, include.Implicit),
		// The first selects cudaLaunchKernel. Without a binary, clang would register no kernel.
		"-Xclang", "-target-sdk-version=11.0", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", os.DevNull,
	}
}

// DeviceFlags, after HostFlags, select the device side.
func DeviceFlags() []string {
	return []string{
		"--cuda-device-only", "-Xclang", "-target-feature", "-Xclang", "+ptx70",
		// The host side gives the warnings, and kernels often reuse memory under another type.
		"-w", "-fno-strict-aliasing",
		// Ending lifetimes would lead an early return through blocks that the other threads run.
		"-Xclang", "-disable-lifetime-markers",
	}
}

// LaunchesFromDevice reports whether clang's messages are about dynamic parallelism, which they do not name.
func LaunchesFromDevice(messages string) bool {
	const pattern = `reference to __global__ function .* in __(global|device)__ function|kernel launch from __device__`
	return messages != "" && regexp.MustCompile(pattern).MatchString(messages)
}

// Join compiles a source's device module into its host module, in the place of the fat binary.
func Join(host, deviceModule *ir.Module, options kernel.Options) ([]pass.Remark, error) {
	wrapper := host.Lookup("__cuda_fatbin_wrapper")
	if wrapper == nil {
		return nil, nil // the host can name nothing on the device
	}
	variables := map[*ir.Symbol]*ir.Symbol{}
	for _, s := range deviceModule.Symbols() {
		if shadow := host.Lookup(s.Name); s.Section == device.Global && s.IsDefined() && shadow != nil && shadow.IsDefined() {
			variables[shadow] = s
		}
	}
	for _, f := range deviceModule.Funcs() {
		saturateShifts(f)
	}
	descriptor, remarks, err := kernel.Compile(deviceModule, host, options)
	if err != nil {
		return nil, err
	}
	binary := &wrapper.Data.Relocs[0]
	binary.Target, binary.Addend, wrapper.Section = descriptor, 0, ""
	// The host's name for a variable becomes the variable itself, which makes __managed__ work.
	for shadow, variable := range variables {
		shadow.Data, shadow.Alias, shadow.Comdat = nil, &ir.Alias{Target: variable}, ""
	}
	return remarks, nil
}
