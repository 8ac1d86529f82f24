package ipo

// Library attributes.
//
// It assumes that a declared function with a standard name and signature is the
// standard's, unless it is NoBuiltin. The facts are those of ISO C, POSIX and
// the Itanium C++ ABI.

import (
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
	//	-  no pointer, or no result
	//	p  a pointer of which nothing is known
	//	n  a pointer to new memory
	//	r  a pointer that is only read through, and not kept
	//	w  a pointer that is not kept
	signature string
	// names that end in * come with the suffixes f and l too.
	names string
}

var libraryRows = []libraryRow{
	{setsErrno, "--", "acos* acosh* asin* asinh* atan* atanh* cbrt* cos* cosh* erf* erfc* exp* exp10* exp2* expm1* ilogb* " +
		"llrint* llround* log* log10* log1p* log2* logb* lrint* lround* sin* sinh* sqrt* tan* tanh* tgamma* j0* j1* y0* y1*"},
	{setsErrno, "---", "atan2* fdim* fmod* hypot* ldexp* nextafter* pow* remainder* scalbn* scalbln*"},
	{touchesArgs, "--w", "frexp* modf*"},
	{usesLibrary, "--ww", "sincos*"},

	{usesLibrary, "n-", "malloc valloc"},
	{usesLibrary, "n--", "calloc aligned_alloc memalign"},
	{usesLibrary, "nw-", "realloc"},
	{usesLibrary, "nr", "strdup"},
	{usesLibrary, "nr-", "strndup"},
	{usesLibrary, "-w", "free"},
	{usesLibrary, "-w--", "posix_memalign"},

	{readsArgs, "-r", "strlen wcslen"},
	{readsArgs, "-r-", "strnlen"},
	{readsArgs, "-rr", "strcmp strspn strcspn wcscmp"},
	{readsArgs, "-rr-", "memcmp bcmp strncmp wmemcmp"},
	{readsArgs, "pp-", "strchr strrchr"},
	{readsArgs, "pp--", "memchr memrchr"},
	{readsArgs, "ppr", "strstr strpbrk"},
	{touchesArgs, "ppr", "strcpy stpcpy strcat"},
	{touchesArgs, "ppr-", "strncpy strncat memcpy memmove mempcpy"},
	{touchesArgs, "pp--", "memset"},
	// These read the locale too.
	{ends | ir.NoWrite, "-rr", "strcasecmp strcoll"},
	{ends | ir.NoWrite, "-rr-", "strncasecmp"},
	{ends | ir.NoWrite, "--", "tolower toupper isalnum isalpha isdigit islower isprint ispunct isspace isupper isxdigit"},
	{ends, "-r", "atoi atol atoll atof"},

	// Streams may have the user's buffers and callbacks, so they may touch any memory.
	{ir.NoUnwind, "-r", "printf puts perror remove"},
	{ir.NoUnwind, "-wr", "fprintf sprintf"},
	{ir.NoUnwind, "-w-r", "snprintf"},
	{ir.NoUnwind, "-rr", "sscanf __isoc99_sscanf __isoc23_sscanf"},
	{ir.NoUnwind, "--", "putchar"},
	{ir.NoUnwind, "--w", "fputc putc ungetc"},
	{ir.NoUnwind, "-rw", "fputs"},
	{ir.NoUnwind, "-r--w", "fwrite"},
	{ir.NoUnwind, "-w--w", "fread"},
	{ir.NoUnwind, "-w", "fclose fflush fgetc getc feof ferror ftell time"},
	{ir.NoUnwind, "--w", "clock_gettime"},

	{neverReturns, "-", "abort __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid _ZSt9terminatev"},
	{neverReturns, "-ppp", "__cxa_throw"},
	{neverReturns, "-pp-p", "__assert_fail"},
	{ir.NoUnwind, "n-", "__cxa_allocate_exception"},
	{ends | ir.NoWrite, "pppp-", "__dynamic_cast"},
	{readsArgs, "-r--", "_ZSt11_Hash_bytesPKvmm"},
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
		if f := s.Func; f != nil && f.IsDeclaration() && f.Attrs&ir.NoBuiltin == 0 {
			if row := libraryByName()[s.Name]; row != nil && row.fits(f.Sig) {
				row.apply(f)
				changed = true
			}
		}
	}
	return changed
}

func (r *libraryRow) fits(sig *ir.Signature) bool {
	if len(sig.Params) != len(r.signature)-1 || (r.signature[0] != '-') != (sig.ResultType() == ir.Ptr) {
		return false
	}
	for i, param := range sig.Params {
		if (r.signature[1+i] != '-') != (param.Type == ir.Ptr) {
			return false
		}
	}
	return true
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
