package dump

import (
	"bytes"
	"strings"
)

// outline follows just enough of a YAML document to know where the items of its lists begin: the top level, each
// list under a key "items", and the items of those. It does not look into any other value.
type outline struct {
	levels []level
	// inOtherValue is false where a value that begins would be a level: at the top, after "items:" or a dash.
	inOtherValue bool
	// atDash is true when advance has stopped before a line with the dash of an item.
	atDash bool

	// The keys that were seen at the top level, in block style.
	hasAPIVersion, hasKind, hasItems bool
	lastKeyIsItems                   bool

	flow flowState
}

// level is a mapping or a list that is open.
type level struct {
	isList, isFlow bool
	// column is where its keys or dashes stand, in block style.
	column int
}

// flowState is the place within text in flow style.
type flowState struct {
	// otherDepth counts the open brackets that are not levels.
	otherDepth         int
	quote              byte
	escaped, inComment bool
	// inPlain is true within an unquoted value, where a quote opens nothing.
	inPlain  bool
	previous byte
	// entry is the start of the current entry of a level, without spaces and quotes.
	entry []byte
}

func (o *outline) top() level {
	if len(o.levels) == 0 {
		return level{column: -1}
	}
	return o.levels[len(o.levels)-1]
}

func (o *outline) pop() { o.levels = o.levels[:len(o.levels)-1] }

// canPush keeps the levels to those that readDocument would accept.
func (o *outline) canPush() bool { return len(o.levels) < 2*(maxListDepth+2) }

// advance follows text to its end, or to just before an item that is not the first of its list.
func (o *outline) advance(text []byte, startsLine bool) (length int, beforeItem bool) {
	switch {
	case o.top().isFlow:
		if startsLine {
			o.flow.inComment = false
			o.flow.scan(' ') // A line end counts as a space.
		}
		return o.advanceFlow(text, 0)
	case o.atDash:
		o.atDash = false
		return o.advanceBlock(text)
	case !startsLine:
		return len(text), false
	}
	content := trimIndent(text)
	column := len(text) - len(content)
	if isBlank(content) {
		return len(text), false
	}
	for o.top().column > column || o.top().isList && o.top().column == column && !startsWithDash(content) {
		o.pop()
		o.inOtherValue = true
	}
	if o.top().isList && o.top().column == column {
		o.atDash = true
		return 0, true
	}
	return o.advanceBlock(text)
}

func (o *outline) advanceBlock(line []byte) (length int, beforeItem bool) {
	for content := trimIndent(line); !isBlank(content); content = trimIndent(content) {
		column := len(line) - len(content)
		atTop := o.top().column == column
		switch {
		case !atTop && (o.inOtherValue || !o.canPush()):
			return len(line), false
		case content[0] == '&' || content[0] == '!':
			_, content, _ = bytes.Cut(content, []byte(" ")) // An anchor or a tag stands before its value.
		case content[0] == '[' || content[0] == '{':
			o.inOtherValue = true
			if atTop {
				return len(line), false
			}
			o.levels = append(o.levels, level{isList: content[0] == '[', isFlow: true})
			o.flow = flowState{}
			return o.advanceFlow(line, column+1)
		case startsWithDash(content):
			if atTop && !o.top().isList && o.inOtherValue {
				return len(line), false // It is an item under another key.
			}
			if !atTop || !o.top().isList {
				o.levels = append(o.levels, level{isList: true, column: column})
			}
			content, o.inOtherValue = content[1:], false
		default:
			if !atTop {
				o.levels = append(o.levels, level{column: column})
			}
			key, value := cutKey(content)
			o.noteKey(key)
			o.inOtherValue = string(key) != "items"
			if o.inOtherValue {
				return len(line), false
			}
			content = value
		}
	}
	return len(line), false
}

func (o *outline) advanceFlow(text []byte, start int) (length int, beforeItem bool) {
	f := &o.flow
	for i := start; i < len(text) && o.top().isFlow; i++ {
		c := text[i]
		isSyntax := f.scan(c)
		switch {
		case !isSyntax:
		case c == '[' || c == '{':
			opensLevel := o.top().isList || c == '[' && string(f.entry) == "items:["
			if f.otherDepth == 0 && opensLevel && o.canPush() {
				o.levels = append(o.levels, level{isList: c == '[', isFlow: true})
				f.entry = f.entry[:0]
			} else {
				f.otherDepth++
			}
		case f.otherDepth > 0:
			if c != ',' {
				f.otherDepth--
			}
		case c != ',':
			o.pop()
		default:
			f.entry = f.entry[:0]
			if o.top().isList {
				return i + 1, true
			}
		}
	}
	return len(text), false
}

// scan takes one byte, and reports whether it is a bracket or a comma outside of quotes and comments.
func (f *flowState) scan(c byte) (isSyntax bool) {
	previous := f.previous
	f.previous = c
	switch {
	case f.inComment:
		return false
	case f.escaped:
		f.escaped = false
	case f.quote != 0 && c == f.quote:
		f.quote = 0
		return false
	case f.quote != 0:
		f.escaped = c == '\\' && f.quote == '"'
	case c == ' ' || c == '\t':
		f.inPlain = f.inPlain && previous != ':'
		return false
	case c == '#' && (previous == ' ' || previous == '\t'):
		f.inComment, f.inPlain = true, false
		return false
	case (c == '"' || c == '\'') && !f.inPlain:
		f.quote = c
		return false
	default:
		isSyntax = c == ',' || c == '[' || c == ']' || c == '{' || c == '}'
		f.inPlain = !isSyntax && (c != ':' || f.inPlain)
	}
	if len(f.entry) <= len("items:[") {
		f.entry = append(f.entry, c)
	}
	return isSyntax
}

func (o *outline) noteKey(key []byte) {
	if len(o.levels) != 1 {
		return
	}
	o.lastKeyIsItems = string(key) == "items"
	o.hasItems = o.hasItems || o.lastKeyIsItems
	o.hasKind = o.hasKind || string(key) == "kind"
	o.hasAPIVersion = o.hasAPIVersion || string(key) == "apiVersion"
}

// startsAnotherList finds where a shell loop has appended one list to another, with no separator between them.
func (o *outline) startsAnotherList(line []byte) bool {
	if !o.hasItems || o.top().isFlow || endsWord(line) {
		return false
	}
	key, _ := cutKey(line)
	return string(key) == "apiVersion" && o.hasAPIVersion || string(key) == "kind" && o.hasKind
}

// endsInItems finds a list that was cut short. kubectl sorts keys, so kind comes after the items.
func (o *outline) endsInItems() bool { return o.hasAPIVersion && o.lastKeyIsItems && !o.hasKind }

// bracketPair is the text that closes every open level, and the text that opens them again.
type bracketPair struct{ opening, closing string }

func (o *outline) brackets() (inYAML, inJSON bracketPair) {
	blockColumn := 0
	for i, l := range o.levels {
		if l.isList {
			inJSON = bracketPair{inJSON.opening + "[", "]" + inJSON.closing}
		} else {
			inJSON = bracketPair{inJSON.opening + `{"items":`, "}" + inJSON.closing}
		}
		blockColumn = max(blockColumn, l.column)
		indent := strings.Repeat(" ", blockColumn)
		switch {
		case l.isFlow && l.isList:
			inYAML = bracketPair{inYAML.opening + indent + " [", "]" + inYAML.closing}
		case l.isFlow:
			inYAML = bracketPair{inYAML.opening + indent + " {items: ", "}" + inYAML.closing}
		case !l.isList:
			inYAML.opening += indent + "items:\n"
		case i < len(o.levels)-1: // The innermost list gets its dash from the next item.
			inYAML.opening += indent + "-\n"
		}
	}
	return inYAML, inJSON
}

func cutKey(content []byte) (key, value []byte) {
	key, value, _ = bytes.Cut(content, []byte(":"))
	return bytes.Trim(key, `"' `), value
}

func startsWithDash(content []byte) bool { return content[0] == '-' && endsWord(content[1:]) }

func isBlank(content []byte) bool {
	content = bytes.TrimLeft(content, " \t")
	return len(content) == 0 || content[0] == '#'
}
