package lcov

// plainRecords reads the DA and BRDA records of bare, short numbers with which
// a text starts, and returns the rest. They make up nine tenths of a tracefile,
// so they get one pass over their bytes. Whatever else a line holds is for record.
func (r *reader) plainRecords(text []byte) []byte {
	const shortest = len("DA:1,1\n")
	for s := &r.section; r.isOpen() && !r.pathContinues && len(text) >= shortest; r.at.Line++ {
		var count uint64
		switch {
		case string(text[:len("DA:")]) == "DA:":
			number, rest := plainNumber(text[len("DA:"):])
			if count, rest = plainCount(rest); rest == nil {
				return text
			}
			s.Lines, text = append(s.Lines, Line{number, count}), rest
		case string(text[:len("BRDA:")]) == "BRDA:":
			line, rest := plainNumber(text[len("BRDA:"):])
			block, rest := plainNumber(rest)
			number, rest := plainNumber(rest)
			skipped := len(rest) > 0 && rest[0] == '-'
			if skipped {
				rest = plainEnd(rest[1:])
			} else {
				count, rest = plainCount(rest)
			}
			if rest == nil {
				return text
			}
			s.Branches, text = append(s.Branches, Branch{Line: line, Block: block, Number: number, Skipped: skipped, Count: count}), rest
		default:
			return text
		}
	}
	return text
}

// plainNumber reads digits and a comma. Here and below, rest is nil if the text is otherwise.
func plainNumber(text []byte) (number uint32, rest []byte) {
	const safeDigits32 = 9
	for i, c := range text {
		if !isDigit(c) {
			if c == ',' && i > 0 && i <= safeDigits32 {
				rest = text[i+1:]
			}
			break
		}
		number = number*10 + uint32(c-'0')
	}
	return number, rest
}

// plainCount reads digits and the end of the line.
func plainCount(text []byte) (count uint64, rest []byte) {
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		count = count*10 + uint64(text[i]-'0')
	}
	if i == 0 || i > safeDigits {
		return 0, nil
	}
	return count, plainEnd(text[i:])
}

func plainEnd(text []byte) (rest []byte) {
	if len(text) > 0 && text[0] == '\r' {
		text = text[1:]
	}
	if len(text) > 0 && text[0] == '\n' {
		return text[1:]
	}
	return nil
}
