// Package precompiled owns CUDA programs that another compiler has been through:
// host IR and objects that embed a fat binary, and executables from nvcc.
package precompiled

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/cuda/cudart"
	"github.com/whet-compiler/whet/internal/cuda/fatbin"
	"github.com/whet-compiler/whet/internal/cuda/kernel"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/ptx"
)

// CUDA 10 has PTX 6, and so on.
const cudaVersionOverPTX = 4

// compiler adds device code to a host module.
type compiler struct {
	Kernels
	options kernel.Options
}

// CompileEmbedded replaces the fat binaries in a module, if it has any, by compiled kernels.
func CompileEmbedded(file string, host *ir.Module, options kernel.Options) ([]pass.Remark, error) {
	if host.Lookup(cudart.RegisterFatBinary) == nil {
		return nil, nil
	}
	c := compiler{Kernels{Module: host}, options}
	for _, wrapper := range host.Symbols() {
		data := embeddedData(wrapper)
		if data == nil {
			continue
		}
		container, err := fatbin.Parse(data)
		if err != nil {
			return nil, explain(file, err)
		}
		descriptor, err := c.compile(file, container)
		if err != nil {
			return nil, err
		}
		pointer := &wrapper.Data.Relocs[0]
		pointer.Target.Section, wrapper.Section = "", ""
		pointer.Target, pointer.Addend = descriptor, 0
		bindVersion(host, c.Version)
	}
	return c.Remarks, nil
}

// embeddedData returns what a wrapper points to, and nil for any other symbol or if that is compiled already.
func embeddedData(wrapper *ir.Symbol) []byte {
	if wrapper.Data == nil || wrapper.Section == "" || !bytes.HasPrefix(wrapper.Data.Bytes, []byte(fatbin.WrapperMagic)) || len(wrapper.Data.Relocs) == 0 {
		return nil
	}
	const mostTrailingZeros = 1 << 20
	data := wrapper.Data.Relocs[0].Target.Data
	if data == nil {
		return []byte{}
	}
	return append(append([]byte{}, data.Bytes...), make([]byte, min(data.Size-int64(len(data.Bytes)), mostTrailingZeros))...)
}

// compile returns the struct whet_module for a container.
func (c *compiler) compile(file string, container *fatbin.Container) (*ir.Symbol, error) {
	code, err := container.PTX(cudart.Architecture)
	if err != nil {
		return nil, explain(file, err)
	}
	name := file + " (PTX)"
	module := ir.NewModule(name)
	if code.Text != "" {
		if module, err = ptx.Read(name, code.Text); err != nil {
			return nil, err
		}
		c.Version = code.MajorVersion + cudaVersionOverPTX
	}
	descriptor, remarks, err := kernel.Compile(module, c.Module, c.options)
	c.Remarks = append(c.Remarks, remarks...)
	return descriptor, err
}

// explain adds the way out to what is wrong with a fat binary.
func explain(file string, err error) error {
	const withPTX = "-gencode arch=compute_75,code=compute_75"
	failure := problem(file, "%v", err)
	if errors.Is(err, fatbin.ErrNoPTX) {
		return failure.WithHint("give nvcc %s or -arch=sm_75, and neither -rdc nor -dlto; give clang --cuda-include-ptx=all", withPTX)
	}
	return failure.WithHint("copy the file again, or rebuild it with nvcc %s", withPTX)
}

func problem(file, format string, args ...any) *diag.Error {
	return &diag.Error{Position: diag.Position{File: file}, Message: fmt.Sprintf(format, args...)}
}

// bindVersion turns each function whose meaning depends on the version of CUDA into a call of the right one.
func bindVersion(host *ir.Module, version int) {
	for _, s := range host.Symbols() {
		target := cudart.Resolve(s.Name, version)
		if s.Func == nil || s.IsDefined() || target == "" || target == s.Name {
			continue
		}
		f := s.Func
		s.Linkage, s.Visibility = ir.Internal, ir.Visible
		b := ir.AtEnd(f.StartBody())
		callee := host.Imply(target, func(s *ir.Symbol) { host.NewFunc(s, f.Sig) })
		call := b.Call(ir.OpCall, &ir.Call{Sig: f.Sig}, slices.Insert(slices.Clone(f.Params), 0, b.Addr(callee, 0))...)
		results := make([]*ir.Value, len(f.Sig.Results))
		for i := range results {
			results[i] = b.Result(call, i)
		}
		b.Return(results...)
	}
}
