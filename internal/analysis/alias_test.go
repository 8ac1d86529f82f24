package analysis_test

import (
	"testing"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
)

const aliasSource = `
data @first size 16 = ""
data @second size 16 = ""
data @hidden size 16 unescaped internal = ""
data @fixed size 16 constant = ""
func @keep(ptr)
func @look(ptr nocapture readonly)
func @allocate() -> (ptr noalias)

func @f(%p: ptr, %q: ptr, %only: ptr noalias, %i: i64, %j: i64, %k: i32, %c: i1) {
  %private: ptr = alloca 16 align 4
  %shared: ptr = alloca 16 align 4
  %heap: ptr = call @allocate()
  call @keep(%shared)
  call @look(%private)
  %found: ptr = load %q
  %either: ptr = select %c, %private, @first
  %table: ptr = select %c, @fixed, %q
  %entry: ptr = load %table
  %p4: ptr = ptradd inbounds %p, i64 4
  %i8: i64 = mul nsw %i, 8
  %j8: i64 = mul nsw %j, 8
  %pi: ptr = ptradd inbounds %p, %i8
  %pj: ptr = ptradd inbounds %p, %j8
  %pj4: ptr = ptradd inbounds %p4, %j8
  %i1: i64 = add %i, 1
  %i18: i64 = shl %i1, 3
  %pi1: ptr = ptradd %p, %i18
  %wide: i64 = sext %k
  %pk: ptr = ptradd %p4, %wide
  %k4: i32 = add nsw %k, 4
  %wide4: i64 = sext %k4
  %pk4: ptr = ptradd %p, %wide4
  %wraps: i32 = add %k, 4
  %widewraps: i64 = sext %wraps
  %pwraps: ptr = ptradd %p, %widewraps
  %masked: i64 = and %i, 255
  %pastmasked: ptr = ptradd %p4, %masked

  %Entry: i32 = load %entry
  %P: i32 = load %p
  %P4: i32 = load %p4
  %PWide: i64 = load %p
  %Q: i32 = load %q
  %Only: i32 = load %only
  %Private: i32 = load %private
  %Shared: i32 = load %shared
  %Heap: i32 = load %heap
  %Found: i32 = load %found
  %Either: i32 = load %either
  %First: i32 = load @first
  %First4: i32 = load @first+4
  %Second: i32 = load @second
  %Hidden: i32 = load @hidden
  %Fixed: i32 = load @fixed
  %PI: i32 = load %pi
  %PJ: i32 = load %pj
  %PJ4: i32 = load %pj4
  %PI1: i32 = load %pi1
  %PK: i32 = load %pk
  %PK4: i32 = load %pk4
  %PWraps: i32 = load %pwraps
  %PastMasked: i32 = load %pastmasked
  %Int: i32 = load %p tag !1
  %X: i32 = load %p tag !1 in !5 0
  %Y: i32 = load %q tag !1 in !5 4
  %InnerY: i32 = load %found tag !1 in !6 8
  %Float: i32 = load %q tag !2
  %Char: i32 = load %q tag !3
  %Foreign: i32 = load %q tag !7
  return
}

type !1 "int", 0: !3
type !2 "float", 0: !3
type !3 "char", 0: !4
type !4 "root"
type !5 "point", 0: !1, 4: !1
type !6 "outer", 0: !2, 4: !5
type !7 "other", 0: !8
type !8 "other root"
`

// aliasFixture returns the locations of aliasSource's loads by name, and its calls by callee.
func aliasFixture(t *testing.T) (*analysis.Aliases, map[string]analysis.Location, map[string]*ir.Value) {
	m, err := irtext.Parse("aliases.wir", aliasSource)
	if err != nil {
		t.Fatal(err)
	}
	f, aliases := m.Lookup("f").Func, &analysis.Aliases{}
	aliases.Reset(f)
	locations, calls := map[string]analysis.Location{}, map[string]*ir.Value{}
	for v := range f.Values() {
		if v.Op == ir.OpLoad {
			locations[f.ValueName(v)] = analysis.LocationOf(v)
		} else if v.Callee() != nil {
			calls[v.Callee().Name()] = v
		}
	}
	return aliases, locations, calls
}

func TestAlias(t *testing.T) {
	const no, may, must = analysis.NoAlias, analysis.MayAlias, analysis.MustAlias
	aliases, locations, _ := aliasFixture(t)
	for _, test := range []struct {
		x, y string
		want analysis.AliasResult
		// never says that they are apart in any iterations.
		never bool
	}{
		{"P", "PWide", must, false}, {"P", "P4", no, true}, {"PWide", "P4", may, false}, {"P", "Q", may, false},
		{"P", "Only", no, true}, {"Found", "Only", no, true}, {"P", "Shared", no, true}, {"P", "Heap", no, true},
		{"Found", "Private", no, true}, {"Found", "Shared", may, false},
		{"First", "Second", no, true}, {"First", "First4", no, true}, {"First", "P", may, false}, {"Hidden", "P", no, true},
		{"Hidden", "Found", no, true}, {"Hidden", "Entry", may, false},
		{"Either", "Second", no, true}, {"Either", "First", may, false}, {"Either", "Private", may, false},
		{"PI", "PI1", no, false}, {"PI", "PJ", may, false}, {"PI", "PJ4", no, false},
		{"PK", "PK4", must, false}, {"PK", "PWraps", may, false}, {"P", "PastMasked", no, false}, {"P4", "PastMasked", may, false},
		{"Int", "Float", no, true}, {"Int", "Char", may, false}, {"Int", "Y", may, false}, {"Int", "Foreign", may, false},
		{"X", "Y", no, true}, {"X", "InnerY", no, true}, {"Y", "InnerY", may, false}, {"X", "Char", may, false},
	} {
		for _, pair := range [][2]string{{test.x, test.y}, {test.y, test.x}} {
			x, y := locations[pair[0]], locations[pair[1]]
			if got, never := aliases.Alias(x, y), aliases.NeverOverlap(x, y); got != test.want || never != test.never {
				t.Errorf("%v: got %v and %v, want %v and %v", pair, got, never, test.want, test.never)
			}
		}
	}
}

func TestWhatCallsTouch(t *testing.T) {
	aliases, locations, calls := aliasFixture(t)
	for _, test := range []struct {
		callee, location string
		reads, modifies  bool
	}{
		{"keep", "Shared", true, true}, {"keep", "Private", false, false}, {"keep", "Hidden", true, true}, {"keep", "Fixed", true, false},
		{"look", "Private", true, false}, {"look", "Shared", true, true}, {"look", "Heap", false, false}, {"allocate", "Heap", false, true},
	} {
		call, location := calls[test.callee], locations[test.location]
		if reads, modifies := aliases.MayRead(call, location), aliases.MayModify(call, location); reads != test.reads || modifies != test.modifies {
			t.Errorf("%+v: got %v and %v", test, reads, modifies)
		}
	}
}

func TestTagsOfCopies(t *testing.T) {
	_, locations, _ := aliasFixture(t)
	integer, float := locations["Int"].Tag, locations["Float"].Tag
	members := []ir.AccessMember{{Offset: 0, Size: 4, Tag: float}, {Offset: 4, Size: 4, Tag: float}, {Offset: 12, Size: 4, Tag: integer}}
	floats, mixed := analysis.CopyTag(members[:2]), analysis.CopyTag(members)
	if analysis.TagsMayAlias(floats, integer) || !analysis.TagsMayAlias(floats, float) {
		t.Error("a copy of floats must alias floats alone")
	}
	if !analysis.TagsMayAlias(mixed, integer) || !analysis.TagsMayAlias(mixed, locations["Y"].Tag) || !analysis.TagsMayAlias(mixed, float) {
		t.Error("a copy must alias each of its members")
	}
	for _, test := range []struct {
		offset, size int64
		want         *ir.AccessTag
	}{{0, 8, float}, {4, 4, float}, {8, 4, nil}, {12, 4, integer}, {4, 12, nil}} {
		if got := analysis.PartTag(mixed, test.offset, test.size); got != test.want {
			t.Errorf("%d bytes at %d: got %v, want %v", test.size, test.offset, got, test.want)
		}
	}
}
