package object

// Position is a place in the source.
type Position struct {
	File         string
	Line, Column int
	// Function is the source's name for the function around it, and
	// LinkageName its mangled name, if it has one.
	Function, LinkageName string
	// FunctionLine is that function's first.
	FunctionLine int
	// InlinedAt is the position of the call that it was inlined at, or 0.
	InlinedAt uint32
}

// Line says that the code from Offset on comes from the position Pos.
type Line struct {
	Offset int32
	Pos    uint32
}

// fileNumber returns the line table's number for a file.
func (d *debugInfo) fileNumber(name string) int {
	number, ok := d.fileNumbers[name]
	if !ok {
		number = len(d.files) + 1
		d.fileNumbers[name] = number
		// An empty name would end the table's list of files.
		if name == "" {
			name = "<unknown>"
		}
		d.files = append(d.files, name)
	}
	return number
}

// The parameters of the line program's special opcodes.
const (
	lineBase     = -5
	lineRange    = 14
	firstSpecial = 13
)

// addLineSequence adds the function's rows to the line program.
func (p *placement) addLineSequence(lines []Line) {
	const advancePC, advanceLine, setFile, setColumn = 2, 3, 4, 5
	const extended, endSequence, setAddress = 0, 1, 2
	program := &p.debug.lineProgram
	program.addBytes(extended, 9, setAddress)
	program.addAddress(8, p.at(0))
	offset, file, previous := int32(0), 1, &Position{Line: 1}
	for i, line := range lines {
		position := &p.code.Positions[line.Pos]
		if i == 0 || position.File != previous.File {
			if number := p.debug.fileNumber(position.File); number != file {
				program.addBytes(setFile)
				program.addUnsigned(number)
				file = number
			}
		}
		if position.Column != previous.Column {
			program.addBytes(setColumn)
			program.addUnsigned(position.Column)
		}
		lineStep, codeStep := position.Line-previous.Line, int(line.Offset-offset)
		if lineStep < lineBase || lineStep >= lineBase+lineRange {
			program.addBytes(advanceLine)
			program.addSigned(lineStep)
			lineStep = 0
		}
		special := firstSpecial + lineStep - lineBase
		if special+lineRange*codeStep > 255 {
			program.addBytes(advancePC)
			program.addUnsigned(codeStep)
			codeStep = 0
		}
		program.addBytes(byte(special + lineRange*codeStep))
		offset, previous = line.Offset, position
	}
	program.addBytes(advancePC)
	program.addUnsigned(int(p.end() - offset))
	program.addBytes(extended, 1, endSequence)
}

// lineTable returns the contents of .debug_line.
func (d *debugInfo) lineTable() *contents {
	const instructionSize, operationsPerInstruction, isStatement = 1, 1, 1
	var header, unit contents
	header.addBytes(instructionSize, operationsPerInstruction, isStatement, lineBase&0xff, lineRange, firstSpecial)
	header.addBytes(0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1) // the standard opcodes' operand counts
	header.addBytes(0)                                  // no directories
	for _, name := range d.files {
		header.addString(name)
		header.addBytes(0, 0, 0) // no directory, time or size
	}
	header.addBytes(0)
	unit.addInteger(2, dwarfVersion)
	unit.addContents(header.withLength())
	unit.addContents(&d.lineProgram)
	return unit.withLength()
}
