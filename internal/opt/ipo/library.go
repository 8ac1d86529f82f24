package ipo

// Library attributes.
//
// It assumes that a declared function with a standard name and signature is the
// standard's, unless it is NoBuiltin. The facts are those of ISO C, POSIX and
// the Itanium C++ ABI.

import (
	"slices"
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	ends         = ir.NoUnwind | ir.WillReturn
	readsArgs    = ends | ir.ArgMemOnly | ir.NoWrite
	touchesArgs  = ends | ir.ArgMemOnly
	usesLibrary  = ends | ir.LibraryMemOnly
	setsErrno    = usesLibrary | ir.NoRead
	neverReturns = ir.NoReturn | ir.Cold
)

// libraryRow describes functions that behave alike.
type libraryRow struct {
	attrs ir.Attrs
	// signature has a letter for the result and each parameter:
	//	-  no result
	//	i  an integer
	//	f  a float
	//	c  a complex number
	//	p  a pointer of which nothing is known
	//	n  a pointer to new memory
	//	r  a pointer that is only read through, and not kept
	//	w  a pointer that is not kept
	signature string
	// names that end in * come with the suffixes f and l too.
	names string
}

var libraryRows = []libraryRow{
	{setsErrno, "ff", "acos* acosh* asin* asinh* atan* atanh* cbrt* cos* cosh* erf* erfc* exp* exp10* exp2* expm1* " +
		"log* log10* log1p* log2* logb* sin* sinh* sqrt* tan* tanh* tgamma*"},
	{setsErrno, "if", "ilogb* llrint* llround* lrint* lround*"},
	{setsErrno, "fff", "atan2* fdim* fmod* hypot* nextafter* pow* remainder*"},
	{setsErrno, "ffi", "ldexp* scalbn* scalbln*"},
	{touchesArgs, "ffw", "frexp* modf*"},
	{ir.Stateless, "cffff", "__mulsc3 __muldc3 __divsc3 __divdc3"},
	{usesLibrary, "-fww", "sincos*"},

	{usesLibrary, "ni", "malloc valloc"},
	{usesLibrary, "nii", "calloc aligned_alloc memalign"},
	{usesLibrary, "nwi", "realloc"},
	{usesLibrary, "nr", "strdup"},
	{usesLibrary, "nri", "strndup"},
	{usesLibrary, "-w", "free"},
	{usesLibrary, "iwii", "posix_memalign"},

	{readsArgs, "ir", "strlen wcslen"},
	{readsArgs, "iri", "strnlen"},
	{readsArgs, "irr", "strcmp strspn strcspn wcscmp"},
	{readsArgs, "irri", "memcmp bcmp strncmp wmemcmp"},
	{readsArgs, "ppi", "strchr strrchr"},
	{readsArgs, "ppii", "memchr memrchr"},
	{readsArgs, "ppr", "strstr strpbrk"},
	{touchesArgs, "ppr", "strcpy stpcpy strcat"},
	{touchesArgs, "ppri", "strncpy strncat memcpy memmove mempcpy"},
	{touchesArgs, "ppii", "memset"},
	// These read the locale too.
	{ends | ir.NoWrite, "irr", "strcasecmp strcoll"},
	{ends | ir.NoWrite, "irri", "strncasecmp"},
	{ends | ir.NoWrite, "ii", "tolower toupper isalnum isalpha isdigit islower isprint ispunct isspace isupper isxdigit"},
	{ends, "ir", "atoi atol atoll"},
	{ends, "fr", "atof"},

	// Streams may have the user's buffers and callbacks, so they may touch any memory.
	{ir.NoUnwind, "ir", "printf puts"},
	{ir.NoUnwind, "-r", "perror"},
	{ir.NoUnwind, "iwr", "fprintf sprintf"},
	{ir.NoUnwind, "iwir", "snprintf"},
	{ir.NoUnwind, "irr", "sscanf __isoc99_sscanf __isoc23_sscanf"},
	{ir.NoUnwind, "ii", "putchar"},
	{ir.NoUnwind, "iiw", "fputc putc ungetc clock_gettime"},
	{ir.NoUnwind, "irw", "fputs"},
	{ir.NoUnwind, "iriiw", "fwrite"},
	{ir.NoUnwind, "iwiiw", "fread"},
	{ir.NoUnwind, "iw", "fclose fflush fgetc getc feof ferror ftell time"},

	{neverReturns, "-", "abort __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid _ZSt9terminatev"},
	{neverReturns, "-ppp", "__cxa_throw"},
	{neverReturns, "-ppip", "__assert_fail"},
	{ir.NoUnwind, "ni", "__cxa_allocate_exception"},
	{ends | ir.NoWrite, "ppppi", "__dynamic_cast"},
	{readsArgs, "irii", "_ZSt11_Hash_bytesPKvmm"},
}

var libraryByName = sync.OnceValue(func() map[string]*libraryRow {
	byName := map[string]*libraryRow{}
	for i := range libraryRows {
		for name := range strings.FieldsSeq(libraryRows[i].names) {
			stem, hasVariants := strings.CutSuffix(name, "*")
			if byName[stem] = &libraryRows[i]; hasVariants {
				byName[stem+"f"], byName[stem+"l"] = &libraryRows[i], &libraryRows[i]
			}
		}
	}
	return byName
})

// AnnotateLibrary gives the C and C++ libraries' functions their attributes.
func AnnotateLibrary(_ *pass.Context, m *ir.Module) (changed bool) {
	for _, s := range m.Symbols() {
		if f := s.Func; f != nil && growsContainer(s.Name) {
			f.Attrs, changed = f.Attrs|ir.Cold, true
		} else if f != nil && f.IsDeclaration() && f.Attrs&ir.NoBuiltin == 0 {
			if row := libraryByName()[s.Name]; row != nil && row.fits(f.Sig) {
				row.apply(f)
				changed = true
			}
		}
	}
	return changed
}

// fits tells the library's function from a program's own of that name, such as log(int).
func (r *libraryRow) fits(sig *ir.Signature) bool {
	if len(sig.Params) != len(r.signature)-1 || !standsFor(r.signature[0], sig.ResultType()) {
		return false
	}
	for i, param := range sig.Params {
		if !standsFor(r.signature[1+i], param.Type) {
			return false
		}
	}
	return true
}

func standsFor(letter byte, t ir.Type) bool {
	switch letter {
	case '-':
		return t == ir.Void
	case 'i':
		return t == ir.I32 || t == ir.I64
	case 'c':
		return t == ir.Tuple || t == ir.F32.Vector(2)
	case 'f':
		return t.IsFloat() && !t.IsVector()
	}
	return t == ir.Ptr
}

func (r *libraryRow) apply(f *ir.Func) {
	sig := cloneSignature(f.Sig)
	if r.signature[0] == 'n' {
		sig.Results[0].Attrs |= ir.NoAlias
	}
	for i := range sig.Params {
		switch r.signature[1+i] {
		case 'r':
			sig.Params[i].Attrs |= ir.NoCapture | ir.ReadOnly
		case 'w':
			sig.Params[i].Attrs |= ir.NoCapture
		}
	}
	f.Sig, f.Attrs = sig, f.Attrs|r.attrs
}

// growthMethods are the mangled names of the methods by which libstdc++'s containers find more room.
var growthMethods = [...]string{"17_M_realloc_insert", "17_M_realloc_append", "9_M_mutate", "16_M_push_back_aux", "17_M_push_front_aux"}

// growsContainer reports whether a function is one of those, which doubling makes rare.
func growsContainer(name string) bool {
	return strings.HasPrefix(name, "_ZNSt") && slices.ContainsFunc(growthMethods[:], func(method string) bool { return strings.Contains(name, method) })
}
