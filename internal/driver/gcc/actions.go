package gcc

import (
	"fmt"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/driver"
)

func ignore(*Command, flag) error { return nil }

func toFrontEnd(c *Command, f flag) error {
	c.options.FrontEndFlags = append(c.options.FrontEndFlags, f.args...)
	return nil
}

// setPermissive makes warnings of the errors that old C meets, as gcc's flag does.
func setPermissive(c *Command, f flag) error {
	if f.negated {
		return nil
	}
	for name := range strings.FieldsSeq(`implicit-int implicit-function-declaration int-conversion return-mismatch
		incompatible-pointer-types incompatible-function-pointer-types`) {
		c.options.FrontEndFlags = append(c.options.FrontEndFlags, "-Wno-error="+name)
	}
	return nil
}

func toLinker(c *Command, f flag) error {
	c.inputs = append(c.inputs, driver.LinkerFlags(f.args...)...)
	return nil
}

func unsupported(f flag, reason string) error {
	return &diag.Error{Message: fmt.Sprintf("%v is not supported: %s", f, reason)}
}

// refuse is for a flag that whet cannot honour. Its negation asks for what whet does.
func refuse(reason string) action {
	return func(_ *Command, f flag) error {
		if f.negated {
			return nil
		}
		return unsupported(f, reason)
	}
}

func stop(stage driver.Stage) action {
	return func(c *Command, _ flag) error {
		c.stopAt(stage)
		return nil
	}
}

func ask(c *Command, f flag) error {
	c.question = &f
	return nil
}

// setVerbose also has clang list its header directories, from which CMake learns them.
func setVerbose(c *Command, _ flag) error {
	c.options.Verbose = true
	return toFrontEnd(c, flag{args: []string{"-v"}})
}

func setLanguage(c *Command, f flag) error {
	language, known := driver.LanguageNamed(f.value)
	switch {
	case f.value == "none":
		c.language = nil
	case known:
		c.language = &language
	default:
		return unsupported(f, "whet compiles C, C++, LLVM IR and assembly")
	}
	return nil
}

func setLevel(c *Command, f flag) error {
	switch level := f.value; {
	case level == "fast":
		c.options.Optimize = true
		return setFastMath(c, flag{args: []string{"-ffast-math"}, name: "-ffast-math"})
	case level == "s" || level == "z" || level == "g" || strings.Trim(level, "0123456789") == "":
		c.options.Optimize = level != "0"
		return nil
	}
	return driver.Usagef("there is no level %v", f)
}

func setDebug(c *Command, f flag) error {
	c.options.Debug = f.name != "-g0" && f.String() != "-ggdb0"
	return nil
}

// setPositionIndependence chooses between code for libraries and for executables. Both can be loaded anywhere.
func setPositionIndependence(c *Command, f flag) error {
	c.options.Shared = !f.negated && strings.EqualFold(f.name, "-fpic")
	return nil
}

func setContraction(c *Command, f flag) error {
	if f.value != "fast" && f.value != "on" && f.value != "off" {
		return driver.Usagef("-ffp-contract takes off, on or fast, not %q", f.value)
	}
	c.contraction = f.value
	return nil
}

func setFastMath(c *Command, f flag) error {
	c.options.Reassociate = !f.negated
	if f.name == "-ffast-math" {
		c.fastMath = !f.negated
	}
	return toFrontEnd(c, f)
}

func checkTarget(_ *Command, f flag) error {
	if strings.HasPrefix(f.value, "x86_64-") && (strings.HasSuffix(f.value, "-linux") || strings.HasSuffix(f.value, "-linux-gnu")) {
		return nil
	}
	return unsupported(f, "whet generates code only for x86_64-linux-gnu")
}

func keepBaseline(_ *Command, f flag) error {
	if f.negated {
		return unsupported(f, "whet's code needs all of "+driver.PortableCPU)
	}
	return nil
}

// setAVX512 turns the extensions of x86-64-v4 on or off together.
func setAVX512(c *Command, f flag) error {
	wanted := !f.negated
	if wanted || strings.Contains(" f vl bw dq cd vbmi ", " "+f.value+" ") {
		c.avx512 = &wanted
	}
	return toFrontEnd(c, f)
}
