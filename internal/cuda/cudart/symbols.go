package cudart

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/diag"
)

var functions = sync.OnceValue(func() map[string]bool {
	defined := map[string]bool{}
	eachFile(sources, func(_, text string) {
		for line := range strings.Lines(text) {
			// A definition starts at the margin, and its name is the word before the parenthesis.
			if head, _, isFunction := strings.Cut(line, "("); isFunction && !strings.ContainsAny(line[:1], " /#") && !strings.HasPrefix(line, "static") {
				defined[head[strings.LastIndexAny(head, " *")+1:]] = true
			}
		}
	})
	return defined
})

// MayOwn is a quick test that every name of the runtime and of NVIDIA's libraries passes.
func MayOwn(name string) bool {
	return strings.HasPrefix(name, "cu") || strings.HasPrefix(name, "__cuda") || strings.HasPrefix(name, "nccl") || strings.HasPrefix(name, "nvrtc")
}

// Defines reports whether the runtime has a function of exactly this name.
func Defines(name string) bool { return MayOwn(name) && functions()[name] }

// Resolve returns the function that does what a major version of CUDA means by a name, or "".
func Resolve(name string, version int) string {
	// These suffixes give each thread a default stream of its own, which changes nothing here.
	name = strings.TrimSuffix(strings.TrimSuffix(name, "_ptsz"), "_ptds")
	for _, candidate := range []string{name + "_cuda" + strconv.Itoa(version), name, strings.TrimSuffix(name, "_v2")} {
		if Defines(candidate) {
			return candidate
		}
	}
	return ""
}

// features says what the functions and libraries that whet lacks are for. The first match counts.
var features = []struct{ name, pattern string }{
	{"the cuBLAS library", `^(lib)?cublas`},
	{"the cuDNN library", `^(lib)?cudnn`},
	{"the cuFFT library", `^(lib)?cufft`},
	{"the cuRAND library", `^(lib)?curand`},
	{"the cuSOLVER library", `^(lib)?cusolver`},
	{"the cuSPARSE library", `^(lib)?cusparse`},
	{"the NCCL library", `^(lib)?nccl`},
	{"the NPP library", `^libnpp`},
	{"the NVRTC library", `^(lib)?nvrtc`},
	{"the CUDA driver's interface", `^libcuda\.so|^cu[A-Z]`},
	{"relocatable device code (nvcc -rdc)", `^__cudaRegisterLinkedBinary`},
	{"graphics interoperation", `^cuda(Graphics|GL|EGL|VDPAU)`},
	{"textures and surfaces", `^(__)?cuda\w*(Texture|Surface|Array|ChannelDesc)`},
	{"graphs", `^cuda(Graph|Stream\w*Captur)`},
	{"cooperative launches", `^cudaLaunchCooperative`},
	{"memory pools", `^cuda\w*(MemPool|FromPool)`},
	{"sharing between processes", `^cudaIpc`},
	{"a structure whose layout a file without device code does not tell", `^cudaGetDeviceProperties$`},
}

// Refusal returns the error for a user of a function or shared library that belongs to a missing feature, or else nil.
func Refusal(user, name string) error {
	if !MayOwn(name) && !strings.HasPrefix(name, "lib") || Defines(name) {
		return nil
	}
	for _, feature := range features {
		if regexp.MustCompile(feature.pattern).MatchString(name) {
			return &diag.Error{Message: fmt.Sprintf("%s uses %s (%s), which whet does not support", user, feature.name, name)}
		}
	}
	return nil
}
