package bril

import "strconv"

// Respell replaces the names that JSON can hold and text cannot, such as "0" or
// "a b", by similar ones that nothing else in the program has.
func (p *Program) Respell() {
	taken := map[string]bool{}
	p.visitNames(func(name *string) { taken[*name] = true })
	replacements := map[string]string{}
	p.visitNames(func(name *string) {
		if _, found := replacements[*name]; !found {
			stem := spellable(*name)
			fresh := stem
			for suffix := 1; stem != *name && taken[fresh]; suffix++ {
				fresh = stem + "." + strconv.Itoa(suffix)
			}
			replacements[*name], replacements[fresh], taken[fresh] = fresh, fresh, true
		}
		*name = replacements[*name]
	})
}

func spellable(name string) string {
	letters := []byte(name)
	for i, c := range letters {
		if !continuesName(c) {
			letters[i] = '_'
		}
	}
	if len(letters) == 0 || !startsName(letters[0]) {
		return "_" + string(letters)
	}
	return string(letters)
}

// visitNames goes through every mention of a function, a variable or a label.
func (p *Program) visitNames(visit func(name *string)) {
	for _, f := range p.Functions {
		visit(&f.Name)
		for i := range f.Params {
			visit(&f.Params[i].Name)
		}
		for i := range f.Instrs {
			in := &f.Instrs[i]
			if in.Op == OpLabel {
				visit(&in.Label)
			} else if in.Dest != "" {
				visit(&in.Dest)
			}
			for _, names := range [][]string{in.Funcs, in.Args, in.Labels} {
				for j := range names {
					visit(&names[j])
				}
			}
		}
	}
}
