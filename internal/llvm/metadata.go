package llvm

import (
	"strconv"

	"github.com/whet-compiler/whet/internal/ir"
)

// node refers to a metadata node by where it is defined, at its !number or
// inline. The zero value is none.
type node struct {
	offset int
	// index is its place in reader.nodes, or -1 if it is inline.
	index int32
}

func (n node) exists() bool { return n.offset != 0 || n.index != 0 }

// attachments are the nodes on an instruction that whet has a use for.
type attachments struct {
	location, aliasTag, memberTags, loop, accessGroups, weights node
}

// field is one operand of a node. At most one of node, text, number and global is set.
type field struct {
	name, text string
	node       node
	number     int64
	global     *global
}

// fields are a node's operands.
type fields []field

func (f fields) named(name string) field {
	for _, candidate := range f {
		if candidate.name == name {
			return candidate
		}
	}
	return field{}
}

func (f fields) at(index int) field {
	if index < len(f) {
		return f[index]
	}
	return field{}
}

// metadataCache holds what one parser has worked out, so that it seldom takes the lock.
type metadataCache struct {
	tags        map[node]*ir.AccessTag
	copyTags    map[node]*ir.AccessTag
	accessTypes map[node]knownAccessType
	scopes      map[node]scope
	files       map[node]string
	// positions are those of the current function.
	positions map[node]ir.Pos
}

// internedMetadata makes equal things the same pointer across parsers.
type internedMetadata struct {
	tags        map[ir.AccessTag]*ir.AccessTag
	copyTags    map[node]*ir.AccessTag
	accessTypes map[string]*ir.AccessType
	subprograms map[node]*ir.Subprogram
}

// remember stores an entry in a map that is made on first use.
func remember[K comparable, V any](table *map[K]V, key K, value V) V {
	if *table == nil {
		*table = map[K]V{}
	}
	(*table)[key] = value
	return value
}

// intern returns the first candidate that any parser offered for a key.
func intern[K comparable, V any](r *reader, table *map[K]*V, key K, candidate *V) *V {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := (*table)[key]; known != nil {
		return known
	}
	return remember(table, key, candidate)
}

func (p *parser) attachments() (attached attachments) {
	for p.accept(',') {
		switch kind, n := p.attachment(); kind {
		case "dbg":
			attached.location = n
		case "tbaa":
			attached.aliasTag = n
		case "tbaa.struct":
			attached.memberTags = n
		case "llvm.loop":
			attached.loop = n
		case "llvm.access.group":
			attached.accessGroups = n
		case "prof":
			attached.weights = n
		}
	}
	return attached
}

func (p *parser) attachment() (kind string, attached node) {
	kind = p.take(tokenMetadataName, "metadata, such as !dbg !1")
	return kind, p.nodeReference()
}

// nodeReference reads a !number or an inline node.
func (p *parser) nodeReference() (n node) {
	if p.token != tokenNode {
		n = node{p.start, -1}
		p.skipInlineNode()
		return n
	}
	if index, found := p.nodes.names.find(p.text, p.number); found {
		n = node{p.nodes.entries[index], index}
	} else {
		p.undefined(p.start, "the metadata")
	}
	p.next()
	return n
}

func (p *parser) skipInlineNode() {
	opener := token('{')
	if p.accept(tokenMetadataName) {
		opener = '('
	} else if !p.accept('!') {
		p.expected("a metadata node")
	}
	if p.token != opener {
		p.expect(opener)
	}
	p.skipToken()
}

func (p *parser) namedMetadata() {
	name := p.text
	p.next()
	p.expect('=')
	members := p.fields(p.nodeReference(), nil)
	if name == "llvm.dbg.cu" {
		file := p.fields(members.at(0).node, nil).named("file").node
		p.module.Directory = p.fields(file, nil).named("directory").text
	}
	if name == "nvvm.annotations" && p.options.Device {
		p.markKernels(members)
	}
}

// fields appends a node's operands to room. The parser's place does not change.
func (p *parser) fields(n node, room fields) fields {
	if !n.exists() {
		return room
	}
	saved := p.lexer
	if p.seek(n.offset); p.accept(tokenNode) {
		p.next()
		p.acceptWord("distinct")
	}
	p.next()
	closer := token(p.token.closer())
	p.next()
	for i := 0; p.inList(i, closer); i++ {
		room = append(room, p.field(closer))
	}
	p.lexer = saved
	return room
}

// field reads one operand.
func (p *parser) field(closer token) (f field) {
	if p.token == tokenLabel {
		f.name = p.take(tokenLabel, "")
	}
	switch {
	case p.token == tokenNode || p.token == tokenMetadataName || p.token == '!' && p.peek() == '{':
		f.node = p.nodeReference()
	case p.accept('!') || p.token == tokenString:
		f.text = p.string()
	case p.token == ',' || p.token == closer:
		p.expected("a metadata operand")
	default:
		start := p.start
		if f.number, f.global = p.fieldConstant(closer); f.name == "flags" {
			f.text = p.source[start:p.start]
		}
	}
	return f
}

// fieldConstant skips a constant or a set of flags, and returns the integer or global in it, if any.
func (p *parser) fieldConstant(closer token) (number int64, named *global) {
	for ; p.token != ',' && p.token != closer && p.token != tokenEnd; p.skipToken() {
		if p.token == tokenNumber {
			number, _ = strconv.ParseInt(p.text, 10, 64)
		} else if p.atWord("true") {
			number = 1
		} else if p.token == tokenGlobal {
			named = p.globals.lookup(&p.lexer)
		}
	}
	return number, named
}

// likelihood reads branch weights.
func (p *parser) likelihood(weights node) ir.Likelihood {
	const lopsided = 8
	list := p.fields(weights, nil)
	if len(list) < 3 || list[0].text != "branch_weights" {
		return 0
	}
	then, otherwise := int64(uint32(list[len(list)-2].number)), int64(uint32(list[len(list)-1].number))
	switch {
	case then > lopsided*otherwise:
		return ir.Likely
	case otherwise > lopsided*then:
		return ir.Unlikely
	}
	return 0
}
