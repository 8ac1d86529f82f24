package analysis

import "github.com/whet-compiler/whet/internal/ir"

// TagsMayAlias reports whether the source language lets accesses with these tags overlap.
func TagsMayAlias(x, y *ir.AccessTag) bool {
	if x == y || x == nil || y == nil {
		return true
	}
	if x.Access != y.Access {
		common := commonType(x.Access, y.Access)
		if common == nil || common == x.Base || common == y.Base {
			return true
		}
	}
	if overlaps, within := reaches(x, y); within {
		return overlaps
	}
	overlaps, _ := reaches(y, x)
	return overlaps
}

// reaches reports whether outer's path goes through inner's base type, and if so whether to the same member.
func reaches(outer, inner *ir.AccessTag) (overlaps, within bool) {
	t, offset := outer.Base, outer.Offset
	for t != inner.Base {
		i := len(t.Fields) - 1
		for i >= 0 && t.Fields[i].Offset > offset {
			i--
		}
		if i < 0 {
			return false, false
		}
		t, offset = t.Fields[i].Type, offset-t.Fields[i].Offset
	}
	return offset == inner.Offset || t == outer.Access || t == inner.Access, true
}

func typeDepth(t *ir.AccessType) (depth int) {
	for ; len(t.Fields) > 0; t = t.Fields[0].Type {
		depth++
	}
	return depth
}

// commonType returns the most specific type that includes both, or nil if their roots differ.
func commonType(x, y *ir.AccessType) *ir.AccessType {
	for depthX, depthY := typeDepth(x), typeDepth(y); x != y; {
		switch {
		case depthX+depthY == 0:
			return nil
		case depthX >= depthY:
			x, depthX = x.Fields[0].Type, depthX-1
		default:
			y, depthY = y.Fields[0].Type, depthY-1
		}
	}
	return x
}

// CommonTag returns a tag that is right for an access that stands for two others.
func CommonTag(x, y *ir.AccessTag) *ir.AccessTag {
	switch {
	case x == y:
		return x
	case x == nil || y == nil || x.Access != y.Access || x.Members != nil || y.Members != nil:
		return nil
	case x.Base == x.Access:
		return x
	case y.Base == y.Access:
		return y
	}
	return &ir.AccessTag{Base: x.Access, Access: x.Access}
}

// CopyTag returns the tag for a copy of a struct with these members, or nil.
func CopyTag(members []ir.AccessMember) *ir.AccessTag {
	var common *ir.AccessType
	for i, member := range members {
		if member.Tag == nil {
			return nil
		}
		if i == 0 {
			common = member.Tag.Access
		} else if common = commonType(common, member.Tag.Access); common == nil {
			return nil
		}
	}
	if common == nil {
		return nil
	}
	return &ir.AccessTag{Base: common, Access: common, Members: &members}
}

// PartTag returns the tag for some of the bytes of an access that has the given one.
func PartTag(tag *ir.AccessTag, offset, size int64) (part *ir.AccessTag) {
	if tag == nil || tag.Members == nil {
		return tag
	}
	for _, member := range *tag.Members {
		if member.Offset < offset+size && offset < member.Offset+member.Size {
			if part != nil && part != member.Tag {
				return nil
			}
			part = member.Tag
		}
	}
	return part
}
