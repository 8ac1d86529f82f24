package bril

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Link returns a program without imports: the functions of p under their own
// names, and then the imported ones that they can reach. A file is sought
// beside the one that imports it and then in the directories. Files may import
// each other, so long as every name leads to a definition.
func Link(p *Program, directories []string) (*Program, error) {
	if len(p.Imports) == 0 {
		return p, nil
	}
	l := linker{directories: directories, names: map[*Function]string{}, taken: map[string]bool{}}
	info, _ := os.Stat(p.Source.Name) // Standard input has no file, and nothing can import it.
	root := l.addFile(p, info)
	for i := 0; i < len(l.files); i++ {
		if err := l.loadImports(l.files[i]); err != nil {
			return nil, err
		}
	}
	for _, f := range l.files {
		if err := f.resolveImports(); err != nil {
			return nil, err
		}
	}
	return l.gather(root)
}

type linker struct {
	directories []string
	files       []*file
	// reached are the functions of the result, and names what it calls them.
	reached []symbol
	names   map[*Function]string
	taken   map[string]bool
}

type file struct {
	*Program
	info    os.FileInfo
	symbols map[string]*symbol
	// imported are the local names of the imported functions, in order.
	imported []string
}

// symbol is a function and the file that defines it. Until an imported one is
// resolved, it has only the name to look for in that file.
type symbol struct {
	function *Function
	file     *file
	name     string
	pos      Pos
}

func (l *linker) addFile(p *Program, info os.FileInfo) *file {
	f := &file{Program: p, info: info, symbols: map[string]*symbol{}}
	l.files = append(l.files, f)
	return f
}

func (l *linker) loadImports(f *file) error {
	for _, function := range f.Functions {
		if f.symbols[function.Name] != nil {
			return f.Source.Errorf(function.Pos, "multiply defined function @%s", function.Name)
		}
		f.symbols[function.Name] = &symbol{function: function, file: f}
	}
	for _, line := range f.Imports {
		from, err := l.open(f, line)
		if err != nil {
			return err
		}
		for _, function := range line.Functions {
			local := cmp.Or(function.Alias, function.Name)
			if f.symbols[local] != nil {
				return f.Source.Errorf(line.Pos, "the imported @%s has the name of another function", local).
					WithHint("rename it: import @%s as @other", function.Name)
			}
			f.symbols[local] = &symbol{file: from, name: function.Name, pos: line.Pos}
			f.imported = append(f.imported, local)
		}
	}
	return nil
}

func (l *linker) open(importer *file, line Import) (*file, error) {
	for _, directory := range slices.Concat([]string{filepath.Dir(importer.Source.Name)}, l.directories) {
		path := line.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(directory, path)
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if i := slices.IndexFunc(l.files, func(f *file) bool { return os.SameFile(f.info, info) }); i >= 0 {
			return l.files[i], nil
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, importer.Source.Errorf(line.Pos, "cannot import %q: %v", line.Path, err)
		}
		p, err := Read(path, string(text))
		if err != nil {
			return nil, err
		}
		return l.addFile(p, info), nil
	}
	return nil, importer.Source.Errorf(line.Pos, "cannot find %q to import", line.Path).WithHint("name its directory with -I")
}

// resolveImports follows each imported name, through the files that only pass it on, to its definition.
func (f *file) resolveImports() error {
	for _, local := range f.imported {
		start := f.symbols[local]
		trail := []string{"@" + local + " in " + f.Source.Name}
		seen := map[*symbol]bool{}
		importer, current := f, start
		for current.function == nil {
			if seen[current] {
				return f.Source.Errorf(start.pos, "cyclic import: %s", strings.Join(trail, " comes from ")).
					WithHint("one of these files must define the function")
			}
			seen[current] = true
			trail = append(trail, "@"+current.name+" in "+current.file.Source.Name)
			next := current.file.symbols[current.name]
			if next == nil {
				return importer.Source.Errorf(current.pos, "%s has no function @%s", current.file.Source.Name, current.name)
			}
			importer, current = current.file, next
		}
		*start = *current
	}
	return nil
}

func (l *linker) gather(root *file) (*Program, error) {
	for _, function := range root.Functions {
		l.reach(root.symbols[function.Name], function.Name)
	}
	for _, local := range root.imported {
		l.reach(root.symbols[local], local)
	}
	linked := &Program{Structs: root.Structs, Source: root.Source}
	for _, f := range l.files[1:] {
		linked.ImportedFiles = append(linked.ImportedFiles, f.info)
	}
	for i := 0; i < len(l.reached); i++ {
		function, err := l.rename(l.reached[i])
		if err != nil {
			return nil, err
		}
		linked.Functions = append(linked.Functions, function)
	}
	return linked, nil
}

// reach returns the linked name of a function, which is the wanted one if that is free.
func (l *linker) reach(s *symbol, wanted string) string {
	name, ok := l.names[s.function]
	if ok {
		return name
	}
	name = wanted
	for suffix := 1; l.taken[name]; suffix++ {
		name = wanted + "." + strconv.Itoa(suffix)
	}
	l.names[s.function], l.taken[name] = name, true
	l.reached = append(l.reached, *s)
	return name
}

// rename copies a function, with its name and its callees' as the result has them.
func (l *linker) rename(s symbol) (*Function, error) {
	// Only the first file says which function is the program's entry.
	l.taken["main"] = true
	function := *s.function
	function.Name, function.Instrs = l.names[s.function], slices.Clone(function.Instrs)
	for i := range function.Instrs {
		in := &function.Instrs[i]
		in.Funcs = slices.Clone(in.Funcs)
		for j, name := range in.Funcs {
			callee := s.file.symbols[name]
			if callee == nil {
				return nil, function.Source.Errorf(in.Pos, "function @%s undefined", name)
			}
			in.Funcs[j] = l.reach(callee, callee.function.Name)
		}
	}
	return &function, nil
}
