package ptx

import (
	"strconv"
	"strings"
)

// program is a parsed file.
type program struct {
	// variables are those outside registers, parameters and frames, wherever they are declared.
	variables []*variable
	functions []*function
	aliases   [][2]token
	files     map[int64]string
}

// The state spaces.
const (
	registerSpace  = ".reg"
	parameterSpace = ".param"
	localSpace     = ".local"
	sharedSpace    = ".shared"
	constantSpace  = ".const"
	globalSpace    = ".global"
)

// variable is a declaration in any state space.
type variable struct {
	name     token
	space    string
	typ      dataType
	isExtern bool
	// isArray says that it has dimensions or is a vector.
	isArray     bool
	length      int64
	align       int64
	initializer []operand
	// family is how many numbered registers %name<N> declares.
	family int64
	scope  *scope
}

func (v *variable) size() int64 { return v.length * v.typ.ir().Size() }

type function struct {
	name                token
	isKernel            bool
	parameters, results []*variable
	// body is nil in a declaration.
	body []*instruction
}

// scope is the names between a pair of braces, or those of the file.
type scope struct {
	parent    *scope
	variables map[string]*variable
	// families are the numbered registers, by the name before the number.
	families map[string]*variable
	labels   map[string]*instruction
}

// find returns the variable that a name means, and for one of a family its number.
func (s *scope) find(name string) (*variable, int64) {
	stem := strings.TrimRight(name, "0123456789")
	for ; s != nil; s = s.parent {
		if v := s.variables[name]; v != nil {
			return v, 0
		}
		if v := s.families[stem]; v != nil {
			if index, err := strconv.ParseInt(name[len(stem):], 10, 64); err == nil && index < v.family {
				return v, index
			}
		}
	}
	return nil, 0
}

func (s *scope) findLabel(name string) *instruction {
	for ; s != nil; s = s.parent {
		if label := s.labels[name]; label != nil {
			return label
		}
	}
	return nil
}

// location is a place in the CUDA source.
type location struct {
	file         int64
	line, column int32
}

// instruction is an operation, or else a label, whose operands are those of a .branchtargets.
type instruction struct {
	name    token
	isLabel bool
	// guard is the predicate that it depends on, if any.
	guard     *operand
	modifiers []token
	types     []dataType
	operands  []operand
	scope     *scope
	location  location
	// spelling is the name with all its suffixes.
	spelling string
}

type operandKind uint8

const (
	// named is a register, a variable, a function or a label, plus value.
	named operandKind = iota
	integer
	// single and double hold their bits in value.
	single
	double
	// bracketed is an address: value, plus what name holds if there is one.
	bracketed
	// group is parts in braces or parentheses.
	group
	// pair is two destinations joined by a bar.
	pair
)

type operand struct {
	kind    operandKind
	negated bool
	name    string
	value   int64
	parts   []operand
	offset  int
}
