package cli

import (
	"bytes"
	"errors"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/opt"
)

// compileFlags are the flags of every command that compiles a PROGRAM.
type compileFlags struct {
	options   driver.Options
	level     string
	language  string
	contract  string
	fastMath  bool
	quiet     bool
	remarks   string
	json      bool
	profile   string
	linkFlags []string
	// needsRemarks says that the command uses remarks itself.
	needsRemarks bool
}

// forwarded is a flag that another tool gets, in its place among its kind.
type forwarded struct {
	prefix string
	to     *[]string
}

func (f forwarded) String() string { return "" }
func (f forwarded) Type() string   { return "string" }

func (f forwarded) Set(value string) error {
	if value == "" {
		return errors.New("it must not be empty")
	}
	if f.prefix == "-W" && strings.Contains(value, ",") {
		return errors.New("only `whet cc` passes flags on to other tools")
	}
	*f.to = append(*f.to, f.prefix+value)
	return nil
}

func addCompileFlags(command *cobra.Command, defaultCPU string) *compileFlags {
	f := new(compileFlags)
	options, frontEnd := &f.options, &f.options.FrontEndFlags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	set.StringVarP(&f.level, "optimize", "O", "2", "optimization `LEVEL`: 0 or 2")
	set.StringVar(&options.CPU, "cpu", defaultCPU, "processor, by LLVM's `NAME` for it, or native")
	set.BoolVarP(&options.Debug, "debug", "g", false, "write line tables for debuggers and profilers")
	set.StringVar(&f.language, "lang", "", "`KIND` of the inputs whose extension does not say: "+strings.Join(languageNames(), ", "))
	set.VarP(forwarded{"-I", frontEnd}, "include-dir", "I", "search `DIR` for headers and imports")
	set.VarP(forwarded{"-D", frontEnd}, "define", "D", "define a macro, as `NAME[=VALUE]`")
	set.VarP(forwarded{"-U", frontEnd}, "undefine", "U", "undefine the macro `NAME`")
	set.Var(forwarded{"-std=", frontEnd}, "std", "language `STANDARD`, such as c11 or c++20")
	set.VarP(forwarded{"-W", frontEnd}, "warn", "W", "turn on clang's warning `NAME`, as in -Wall")
	set.BoolVarP(&f.quiet, "no-warnings", "w", false, "turn clang's warnings off")
	set.VarP(forwarded{"-l", &f.linkFlags}, "library", "l", "link the library `NAME`")
	set.VarP(forwarded{"-L", &f.linkFlags}, "library-dir", "L", "search `DIR` for libraries")
	set.StringVar(&f.contract, "ffp-contract", "", "`MODE` fast lets multiplies and adds fuse; off is the default")
	set.BoolVar(&f.fastMath, "ffast-math", false, "let floating-point operations fuse and reassociate")
	set.BoolVar(&options.OpenMP, "fopenmp", false, "honour OpenMP pragmas")
	set.BoolVar(&options.Shared, "fPIC", false, "make code that can go into a shared library")
	set.Bool("pthread", false, "accepted out of habit: threads are linked when needed")
	set.BoolVar(&options.CheckKernels, "check", false, "make CUDA kernels report accesses out of bounds and divergent barriers")
	set.StringSliceVar(&options.Passes, "passes", nil, "run this comma-separated `LIST` of passes in place of the pipeline")
	set.BoolVar(&options.Verify, "verify", false, "check the IR after every pass")
	set.StringVar(&f.remarks, "remarks", "", "explain the optimizer's choices; `TOPIC` is loops (the default), inline or all")
	set.Lookup("remarks").NoOptDefVal = loopRemarks
	set.BoolVar(&f.json, "json", false, "report as JSON, remarks included")
	set.BoolVarP(&options.Verbose, "verbose", "v", false, "show the commands that whet runs")
	set.StringVar(&f.profile, "cpuprofile", "", "write a profile of whet itself to `FILE`")
	set.Lookup("cpuprofile").Hidden, set.Lookup("pthread").Hidden = true, true
	set.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{sharedFlag: nil} })
	command.Flags().SortFlags = false
	command.Flags().AddFlagSet(set)

	for name, choices := range map[string]func() []string{
		"optimize":     func() []string { return []string{"0", "2"} },
		"ffp-contract": func() []string { return []string{"off", "fast"} },
		"cpu":          x86.CPUNames,
		"lang":         languageNames,
		"remarks":      remarkTopics,
		"passes":       passNames,
	} {
		// This fails only for a flag that does not exist.
		_ = command.RegisterFlagCompletionFunc(name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return choices(), cobra.ShellCompDirectiveNoFileComp
		})
	}
	return f
}

func languageNames() (names []string) {
	for _, language := range driver.Languages() {
		if language.Kind != driver.Header {
			names = append(names, language.Name)
		}
	}
	return names
}

func passNames() (names []string) {
	for _, pass := range opt.Passes() {
		names = append(names, pass.Name)
	}
	return names
}

// resolve checks the flags and completes the options from them.
func (f *compileFlags) resolve() error {
	options := &f.options
	if f.level != "0" && f.level != "2" {
		return driver.Usagef("there is no level -O%s; whet has -O0 and -O2", f.level)
	}
	if !slices.Contains([]string{"", "off", "fast"}, f.contract) {
		return driver.Usagef("-ffp-contract takes off or fast, not %q", f.contract)
	}
	if f.remarks != "" && !slices.Contains(remarkTopics(), f.remarks) {
		return driver.Usagef("--remarks takes %s, not %q", strings.Join(remarkTopics(), ", "), f.remarks)
	}
	for _, name := range options.Passes {
		if known := passNames(); !slices.Contains(known, name) {
			return driver.Usagef("unknown pass %q; the passes are %s", name, strings.Join(known, ", "))
		}
	}
	options.Optimize = f.level == "2"
	options.Contract = f.contract == "fast" || f.fastMath && f.contract == ""
	options.Reassociate = f.fastMath
	options.Remarks = f.remarks != "" || f.json || f.needsRemarks
	if f.quiet {
		options.FrontEndFlags = append(options.FrontEndFlags, "-w")
	}
	if f.fastMath {
		options.FrontEndFlags = append(options.FrontEndFlags, "-ffast-math")
	}
	return nil
}

// inputs classifies a PROGRAM's files, and adds the libraries after them.
func (f *compileFlags) inputs(paths []string) ([]driver.Input, error) {
	named, isNamed := driver.LanguageNamed(f.language)
	kinds := strings.Join(languageNames(), ", ")
	if f.language != "" && !isNamed {
		return nil, driver.Usagef("unknown language %q; --lang takes %s", f.language, kinds)
	}
	if len(paths) == 0 {
		return nil, driver.Usagef("no input files")
	}
	inputs := make([]driver.Input, len(paths))
	for i, path := range paths {
		language, known := driver.LanguageOf(path)
		switch {
		case path == driver.StandardStream && slices.Contains(paths[:i], path):
			return nil, driver.Usagef("standard input can be read only once")
		case isNamed && (!known || len(paths) == 1):
			language = named
		case path == driver.StandardStream:
			return nil, driver.Usagef("standard input needs --lang, which takes %s", kinds)
		case !known:
			if language, known = driver.LanguageInside(path); !known {
				return nil, driver.UnknownKind(path, "name its kind with --lang, which takes "+kinds)
			}
		}
		inputs[i] = driver.Input{Path: path, Language: language}
	}
	return append(inputs, driver.LinkerFlags(f.linkFlags...)...), nil
}

// job is a command's work on a PROGRAM.
type job struct {
	*driver.Session
	flags   *compileFlags
	streams driver.Streams
	inputs  []driver.Input
}

// withJob opens a session on the files and calls work.
func (f *compileFlags) withJob(streams driver.Streams, paths []string, work func(job) error) error {
	if err := f.resolve(); err != nil {
		return err
	}
	inputs, err := f.inputs(paths)
	if err != nil {
		return err
	}
	session, err := driver.NewSession(f.options, streams, inputs)
	if err != nil {
		return err
	}
	defer session.Close()
	current := job{session, f, streams, inputs}
	if f.profile == "" {
		return work(current)
	}
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		return err
	}
	err = work(current)
	pprof.StopCPUProfile()
	return errors.Join(err, session.Write(f.profile, profile.Bytes()))
}

// sources returns the tasks of a command that does not link, and refuses inputs that it would have to ignore.
func (j job) sources(command string) ([]driver.Task, error) {
	for _, input := range j.inputs {
		if input.Language.Kind == driver.LinkerFile {
			return nil, &diag.Error{Message: input.Name() + " is already compiled, and `" + command + "` does not link"}
		}
	}
	return driver.Tasks(j.inputs), nil
}

// splitAtDash parts a PROGRAM's files from the arguments that it is run with.
func splitAtDash(command *cobra.Command, args []string) (paths, programArgs []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}
