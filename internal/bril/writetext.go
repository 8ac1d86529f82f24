package bril

import "strings"

// Text returns the text form, laid out as bril2txt lays it out.
func (p *Program) Text() string {
	var out strings.Builder
	for _, imported := range p.Imports {
		out.WriteString(`from "` + imported.Path + `" import`)
		for i, f := range imported.Functions {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(" @" + f.Name)
			if f.Alias != "" {
				out.WriteString(" as @" + f.Alias)
			}
		}
		out.WriteString(";\n")
	}
	for _, f := range p.Functions {
		out.WriteString(f.Text())
	}
	return out.String()
}

// Text returns the function's text form.
func (f *Function) Text() string {
	var out strings.Builder
	out.WriteString("@" + f.Name)
	if len(f.Params) > 0 {
		params := make([]string, len(f.Params))
		for i, param := range f.Params {
			params[i] = param.Name + param.Type.annotation()
		}
		out.WriteString("(" + strings.Join(params, ", ") + ")")
	}
	out.WriteString(f.Type.annotation() + " {\n")
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op == OpLabel {
			out.WriteString(in.String() + ":\n")
		} else {
			out.WriteString("  " + in.String() + ";\n")
		}
	}
	out.WriteString("}\n")
	return out.String()
}

// String returns the instruction or label without its closing punctuation.
func (in *Instr) String() string {
	switch {
	case in.Op == OpLabel:
		return "." + in.Label
	case in.Dest == "":
		return in.Operation()
	}
	return in.Dest + in.Type.annotation() + " = " + in.Operation()
}

// Operation returns the opcode and its operands.
func (in *Instr) Operation() string {
	if in.Op == OpConst {
		return "const " + in.Value.String()
	}
	return string(in.Op) + operands(" @", in.Funcs) + operands(" ", in.Args) + operands(" .", in.Labels)
}

func operands(prefix string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return prefix + strings.Join(names, prefix)
}

func (t Type) annotation() string {
	if t == Void {
		return ""
	}
	return ": " + string(t)
}
