package ir

import "strconv"

// Absorb moves another module's symbols into m, and leaves that module
// unusable. Definitions become internal, under new names that start with the
// prefix. Declarations keep their names, and so may mean a symbol of m.
func (m *Module) Absorb(other *Module, prefix string) {
	symbols, existing := other.Symbols(), map[*Symbol]*Symbol{}
	for _, s := range symbols {
		if s.IsDefined() {
			s.Name, s.Linkage, s.Visibility, s.DSOLocal, s.Comdat = m.UnusedName(prefix+s.Name), Internal, Visible, true, ""
		} else if own := m.byName[s.Name]; own != nil {
			existing[s] = own
			continue
		}
		if s.Func != nil {
			s.Func.Module = m
		}
		m.symbols, m.byName[s.Name] = append(m.symbols, s), s
	}
	for _, s := range symbols {
		s.redirect(existing)
	}
}

// UnusedName returns the wanted name, with a number after it if it is taken.
func (m *Module) UnusedName(wanted string) string {
	name := wanted
	for n := 1; m.byName[name] != nil; n++ {
		name = wanted + "." + strconv.Itoa(n)
	}
	return name
}

// redirect makes a definition mention other symbols in place of some.
func (s *Symbol) redirect(to map[*Symbol]*Symbol) {
	switch {
	case s.Func != nil:
		for _, c := range s.Func.Constants() {
			if c.Op == OpAddr && to[c.Symbol()] != nil {
				c.ReplaceUses(s.Func.Addr(to[c.Symbol()], c.Aux))
			}
		}
	case s.Data != nil:
		for i, r := range s.Data.Relocs {
			if to[r.Target] != nil {
				s.Data.Relocs[i].Target = to[r.Target]
			}
		}
	}
}
