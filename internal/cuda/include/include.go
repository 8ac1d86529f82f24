// Package include owns the headers that stand in for NVIDIA's.
package include

import (
	"embed"
	"io/fs"
	"strings"
)

// Headers holds those that are files of their own.
//
//go:embed *.h
var Headers embed.FS

// Implicit is the header that every .cu file starts with.
const Implicit = "cuda_runtime.h"

// synonyms are the headers whose contents are all in Implicit.
const synonyms = "builtin_types.h common_functions.h device_atomic_functions.h device_functions.h device_launch_parameters.h " +
	"math_functions.h vector_functions.h"

// unsupported lists headers that only say what is missing.
var unsupported = []struct{ feature, headers string }{
	{"tensor cores", "mma.h"},
	{"cooperative groups", "cooperative_groups.h cooperative_groups/reduce.h"},
	{"dynamic parallelism", "cuda_device_runtime_api.h"},
	{"textures", "cuda_texture_types.h texture_fetch_functions.h texture_types.h"},
	{"half-precision types", "cuda_bf16.h cuda_fp16.h cuda_fp8.h"},
	{"graphics interoperation", "cuda_gl_interop.h"},
	{"the cuBLAS library", "cublas.h cublas_v2.h cublasLt.h"},
	{"the cuDNN library", "cudnn.h"},
	{"the cuFFT library", "cufft.h"},
	{"the cuRAND library", "curand.h curand_kernel.h"},
	{"the cuSOLVER library", "cusolverDn.h cusolverSp.h"},
	{"the cuSPARSE library", "cusparse.h cusparse_v2.h"},
	{"the NCCL library", "nccl.h"},
	{"the NPP library", "npp.h"},
	{"the NVRTC library", "nvrtc.h"},
	{"the CUB library", "cub/cub.cuh"},
	{"the Thrust library", "thrust/copy.h thrust/device_ptr.h thrust/device_vector.h thrust/host_vector.h thrust/reduce.h thrust/scan.h thrust/sort.h"},
}

// Files returns the text of every header, by its name in an #include.
func Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for name := range strings.FieldsSeq(synonyms) {
		files[name] = []byte("#include <" + Implicit + ">\n")
	}
	for _, row := range unsupported {
		for name := range strings.FieldsSeq(row.headers) {
			files[name] = []byte("#error whet does not support " + row.feature + "\n")
		}
	}
	return files, fs.WalkDir(Headers, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = Headers.ReadFile(name)
		}
		return err
	})
}
