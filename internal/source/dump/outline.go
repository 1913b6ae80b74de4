package dump

import "bytes"

// outline finds the lines at which the items of a document's top-level list begin, in the two layouts that kubectl
// writes: block style, and KYAML. It goes by indentation alone, so a line that it mistakes is the parser's error.
type outline struct {
	hasContent, isFlow bool
	// list is nil outside the list, and itemIndent is where its items begin.
	list       *listStyle
	itemIndent int

	// The keys that were seen at the top level, in block style.
	hasAPIVersion, hasKind, lastKeyIsItems bool
	// awaitsItems is true after a line that has only the key "items".
	awaitsItems bool
}

// listStyle says how to make two documents of a list that is cut before an item.
type listStyle struct {
	// closing ends the first document and opening begins the second. closingJSON and openingJSON are their JSON.
	closing, opening, closingJSON, openingJSON string
	// separator is the line between two items, if there is one. It belongs to neither document.
	separator string
}

var (
	blockArray = &listStyle{closingJSON: "]", openingJSON: "["}
	blockItems = &listStyle{opening: "items:\n", closingJSON: "]}", openingJSON: `{"items":[`}
	kyamlItems = &listStyle{
		closing: "}]}", opening: "{items: [{", closingJSON: "]}", openingJSON: `{"items":[`, separator: "  }, {",
	}
)

// follow takes each line of a document, and reports whether an item other than the first begins there.
func (o *outline) follow(line []byte) bool {
	content := trimIndent(line)
	if isBlank(content) {
		return false
	}
	indent, isFirst, awaited := len(line)-len(content), !o.hasContent, o.awaitsItems
	o.hasContent, o.awaitsItems = true, false
	if o.list != nil {
		switch {
		case indent > o.itemIndent:
			return false
		case o.isFlow && string(line) == o.list.separator, !o.isFlow && indent == o.itemIndent && isItem(content):
			return true
		}
	}
	o.list, o.itemIndent = nil, indent
	switch {
	case isFirst && content[0] == '{':
		o.isFlow = true
	case o.isFlow:
		if string(line) == "  items: [{" {
			o.list = kyamlItems
		}
	case isFirst && isItem(content):
		o.list = blockArray
	case awaited && isItem(content):
		o.list = blockItems
	case indent == 0:
		o.noteKey(line)
	}
	return false
}

func (o *outline) noteKey(line []byte) {
	key, value, _ := bytes.Cut(line, []byte(":"))
	name := string(bytes.Trim(key, `"' `))
	o.lastKeyIsItems = name == "items"
	o.awaitsItems = o.lastKeyIsItems && isBlank(value)
	o.hasKind = o.hasKind || name == "kind"
	o.hasAPIVersion = o.hasAPIVersion || name == "apiVersion"
}

// endsInItems finds a list that was cut short. kubectl sorts keys, so kind comes after the items.
func (o *outline) endsInItems() bool { return o.hasAPIVersion && o.lastKeyIsItems && !o.hasKind }

func isItem(content []byte) bool { return content[0] == '-' && endsWord(content[1:]) }

func isBlank(content []byte) bool {
	content = bytes.TrimLeft(content, " \t")
	return len(content) == 0 || content[0] == '#'
}
