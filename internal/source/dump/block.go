package dump

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A block past these bounds is left to the parser.
const (
	maxBlockDepth = 32
	maxBlockKeys  = 256
	maxKeyBytes   = 512
)

// blockReader converts YAML as kubectl writes it, many times as fast as the parser: mappings and lists in block style,
// with a value on each line. It gives the parser any other value. Each method returns false to decline the whole text,
// which the parser then reads, and words any error in.
type blockReader struct {
	*converter
	text []byte
	// The current line begins at start, and the next at end. Its content begins at column, which is -1 past the last.
	start, end, column int
	content            []byte
	// keys are those of the mappings that are open.
	keys    [][]byte
	nesting int
}

// convertBlock writes the text's JSON to c.out.
func (c *converter) convertBlock(text []byte) bool {
	b := blockReader{converter: c, text: text}
	b.nextLine()
	return b.column >= 0 && isPrintable(text) && b.block() && b.column < 0
}

// isPrintable is false for a text with a tab, or with what YAML takes for a line break or refuses.
func isPrintable(text []byte) bool {
	for at := 0; at < len(text); {
		if c := text[at]; c-' ' < 0x7f-' ' || c == '\n' {
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if r < 0xa0 || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r >= utf8.RuneError && r <= 0xffff {
			return false
		}
		at += size
	}
	return true
}

// nextLine moves to the next line that is not blank.
func (b *blockReader) nextLine() {
	for b.end < len(b.text) {
		b.start = b.end
		line, _, _ := bytes.Cut(b.text[b.start:], []byte("\n"))
		b.end = min(b.start+len(line)+1, len(b.text))
		b.content = trimIndent(line)
		b.column = len(line) - len(b.content)
		if len(b.content) > 0 {
			return
		}
	}
	b.start, b.column, b.content = len(b.text), -1, nil
}

func (b *blockReader) block() bool {
	b.nesting++
	defer func() { b.nesting-- }()
	switch {
	case b.nesting > maxBlockDepth:
		return false
	case startsWithDash(b.content):
		return b.list()
	}
	return b.mapping()
}

func (b *blockReader) list() bool {
	b.out = append(b.out, '[')
	column := b.column
	for b.column == column && startsWithDash(b.content) {
		b.writeComma()
		item := b.content[min(2, len(b.content)):]
		var ok bool
		if _, _, isMember := cutMember(item); isMember {
			b.column, b.content = column+2, item
			ok = b.block()
		} else {
			ok = b.value(len(b.out), item)
		}
		if !ok {
			return false
		}
	}
	b.out = append(b.out, ']')
	return b.column <= column
}

func (b *blockReader) mapping() bool {
	b.out = append(b.out, '{')
	column, firstKey := b.column, len(b.keys)
	for b.column == column {
		key, value, isMember := cutMember(b.content)
		earlier := b.keys[firstKey:]
		isKey := func(other []byte) bool { return bytes.Equal(key, other) }
		if !isMember || len(earlier) == maxBlockKeys || slices.ContainsFunc(earlier, isKey) {
			return false
		}
		b.keys = append(b.keys, key)
		b.writeComma()
		entry := len(b.out)
		b.writeBytes(key)
		b.out = append(b.out, ':')
		if len(value) == 0 && !b.nested() || len(value) > 0 && !b.value(entry, value) {
			return false
		}
	}
	b.out, b.keys = append(b.out, '}'), b.keys[:firstKey]
	return b.column < column
}

// cutMember splits "key: value" or "key:", if the key is a plain word.
func cutMember(content []byte) (key, value []byte, ok bool) {
	word, value, _ := bytes.Cut(content, []byte(" "))
	key, hasColon := bytes.CutSuffix(word, []byte(":"))
	return key, value, hasColon && len(key) <= maxKeyBytes && startsPlain(key)
}

func startsPlain(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	c := text[0]
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '/' || c == '.' || c == '_'
}

// nested writes the value of a key that ends its line.
func (b *blockReader) nested() bool {
	column := b.column
	b.nextLine()
	if b.column > column || b.column == column && startsWithDash(b.content) {
		return b.block()
	}
	b.out = append(b.out, "null"...)
	return true
}

// value writes a value that begins on the line of its key or dash. That entry's JSON begins at entry in b.out.
func (b *blockReader) value(entry int, value []byte) bool {
	column, start, lines := b.column, b.start, 0
	for ; lines == 0 || b.column > column; lines++ {
		b.nextLine()
	}
	if lines == 1 && b.scalar(value) {
		return true
	}
	// The dash of an item may stand before the key.
	alone := append(bytes.Repeat([]byte(" "), column), b.text[start+column:b.start]...)
	var parser converter
	converted, err := parser.parseAndConvert(alone)
	if err != nil || parser.anchors != nil {
		return false
	}
	b.out = append(b.out[:entry], converted[1:len(converted)-1]...)
	return true
}

// scalar writes a value that is empty brackets, a quoted string with no escape, or plain.
func (b *blockReader) scalar(value []byte) bool {
	last := len(value) - 1
	switch {
	case last < 0:
		return false
	case string(value) == "{}" || string(value) == "[]" || isSmallNumber(value):
		b.out = append(b.out, value...)
	case value[0] == '"' || value[0] == '\'':
		if bytes.IndexByte(value[1:], value[0]) != last-1 || last == 0 || bytes.IndexByte(value, '\\') >= 0 {
			return false
		}
		b.writeBytes(value[1:last])
	case !startsPlain(value) || value[last] == ':' || value[last] == ' ',
		bytes.Contains(value, []byte(": ")) || bytes.Contains(value, []byte(" #")):
		return false
	default:
		return b.writeScalar(&yaml.Node{Kind: yaml.ScalarNode, Value: string(value)}) == nil
	}
	return true
}

// isSmallNumber is false for a leading zero, which makes a number octal.
func isSmallNumber(value []byte) bool {
	const maxDigits = 15
	isOther := func(c byte) bool { return c < '0' || c > '9' }
	return len(value) <= maxDigits && (value[0] != '0' || len(value) == 1) && !slices.ContainsFunc(value, isOther)
}
