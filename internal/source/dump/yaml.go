package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

// batchBytes is how much of a list is parsed at once: parsing takes some 30 times the text's size.
// An alias therefore reaches back only so far, which is no limit on what kubectl or a person writes.
const batchBytes = 1 << 20

// yamlText gathers lines into documents, and cuts a long top-level items list between two items.
type yamlText struct {
	file     *file
	document *document
	batch    []byte
	// firstLine is the line of the file at which batch begins.
	firstLine int
	inItems   bool
	// itemPrefix is the indentation and dash that open each item.
	itemPrefix []byte
}

func (f *file) readYAML(lines *lineReader) error {
	text := &yamlText{file: f, firstLine: 1}
	for {
		piece, startsLine, err := lines.next()
		if errors.Is(err, io.EOF) {
			return text.endDocument()
		}
		if err == nil && startsLine {
			piece, err = text.startLine(piece, lines.line)
		}
		if err != nil {
			return err
		}
		if text.batch = append(text.batch, piece...); len(text.batch) > maxObjectBytes {
			return fmt.Errorf("line %d: %w", text.firstLine, errObjectTooLarge)
		}
	}
}

// startLine parses what came before the line if it can, and returns what to keep of the line.
func (t *yamlText) startLine(line []byte, number int) ([]byte, error) {
	content := bytes.TrimSpace(line)
	switch {
	case isSeparator(line):
		err := t.endDocument()
		t.firstLine, t.inItems = number, false
		return line[3:], err
	case len(content) == 0 || content[0] == '#':
	case line[0] == '%' && t.document == nil:
		return []byte("\n"), nil // a directive belongs to the separator, which is gone
	case line[0] == 'i' && string(content) == "items:":
		t.inItems, t.itemPrefix = true, nil
	case !t.inItems:
	case t.itemPrefix == nil:
		t.inItems = content[0] == '-'
		t.itemPrefix = bytes.Clone(line[:bytes.IndexByte(line, content[0])+1])
	case !bytes.HasPrefix(line, t.itemPrefix):
		t.inItems = line[0] == ' '
	case len(t.batch) > batchBytes:
		err := t.parse()
		t.batch, t.firstLine = append(t.batch, "items:\n"...), number-1
		return line, err
	}
	return line, nil
}

func (t *yamlText) parse() error {
	converted, err := yaml.YAMLToJSON(t.batch)
	t.batch = t.batch[:0]
	if err != nil {
		return t.syntaxError(err)
	}
	if string(converted) == "null" {
		return nil
	}
	if t.document == nil {
		t.document = &document{file: t.file, afterItem: func() {}}
	}
	return t.located(t.document.scan(jsontext.NewDecoder(bytes.NewBuffer(converted), lenient()...)))
}

func (t *yamlText) endDocument() error {
	if err := t.parse(); err != nil || t.document == nil {
		return err
	}
	ended := t.document
	t.document = nil
	t.file.documents++
	return t.located(ended.finish())
}

func (t *yamlText) located(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in the YAML from line %d: %w", t.firstLine, err)
}

var yamlLine = regexp.MustCompile(`^line (\d+): (.*)`)

// syntaxError counts the parser's line from the start of the file.
func (t *yamlText) syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		return fmt.Errorf("line %d: broken YAML: %.200s", t.firstLine+line-1, match[2])
	}
	return t.located(fmt.Errorf("broken YAML: %.200s", message))
}
