package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A long list is parsed in batches of about this size, since parsing takes some 30 times the text's memory.
const (
	batchBytes       = 256 << 10
	batchPunctuation = 20_000
)

// yamlText reads YAML as a stream of JSON. The parser takes only whole documents, so a long list is cut between two
// items. Each batch is completed to a document of its own, and the brackets that this adds are left out of its JSON.
type yamlText struct {
	lines     *lineReader
	outline   outline
	converter converter

	batch       []byte
	punctuation int
	// firstLine is the line of the file at which batch begins, and convertedLine that of the batch before.
	firstLine, convertedLine int
	// reopened is the JSON that batch begins with only because it continues a list.
	reopened string

	converted bytes.Buffer
	err       error
}

func newYAMLText(lines *lineReader) *yamlText {
	return &yamlText{lines: lines, firstLine: lines.line + 1, convertedLine: lines.line + 1}
}

func (t *yamlText) Read(buffer []byte) (int, error) {
	for t.converted.Len() == 0 && t.err == nil {
		t.err = t.readPiece()
	}
	if t.converted.Len() == 0 {
		return 0, t.err
	}
	return t.converted.Read(buffer)
}

func (t *yamlText) place([]byte) string {
	return fmt.Sprintf("in the YAML from line %d", t.convertedLine)
}

func (t *yamlText) readPiece() error {
	p, err := t.lines.next()
	if errors.Is(err, io.EOF) {
		if err := t.endDocument(); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	switch {
	case !p.startsLine:
	case isSeparator(p.text):
		err = t.endDocument()
		p.text = p.text[3:]
	case bytes.HasPrefix(p.text, []byte("%")) && !t.outline.hasContent:
		p.text = nil // A directive belongs to the separator, which the parser does not see.
	}
	if err != nil {
		return err
	}
	return t.add(p)
}

// add appends a piece to the batch, after converting the batch if it is full where an item begins.
func (t *yamlText) add(p piece) error {
	startsItem := p.startsLine && t.outline.follow(p.text)
	if startsItem && (len(t.batch) > batchBytes || t.punctuation > batchPunctuation) {
		if err := t.cut(t.outline.list); err != nil {
			return err
		}
		p.text = p.text[len(t.outline.list.separator):]
	}
	t.batch = append(t.batch, p.text...)
	if p.endsLine {
		t.batch = append(t.batch, '\n')
	}
	for i, c := range p.text {
		if c == ',' || c == ':' || c == '[' || c == '{' || (c == '-' || c == '?') && endsWord(p.text[i+1:]) {
			t.punctuation++
		}
	}
	const format = "line %d: %w (a longer list must be JSON, or YAML that is laid out as kubectl writes it)"
	switch {
	case len(t.batch) > maxObjectBytes:
		return fmt.Errorf(format, t.lines.line, errObjectTooLarge)
	case t.punctuation > maxPunctuation:
		return fmt.Errorf(format, t.lines.line, errTooManyMarks)
	}
	return nil
}

func (t *yamlText) cut(list *listStyle) error {
	t.batch = append(t.batch, list.closing...)
	if err := t.convertBatch(list.closingJSON); err != nil {
		return err
	}
	t.batch = append(t.batch, list.opening...)
	t.firstLine -= strings.Count(list.opening, "\n")
	t.reopened = list.openingJSON
	return nil
}

func (t *yamlText) endDocument() error {
	if t.outline.endsInItems() {
		return fmt.Errorf(`line %d: %w: the list ends without the "kind: List" that follows its items`,
			t.lines.line, errCutShort)
	}
	err := t.convertBatch("")
	t.outline, t.reopened, t.converter.anchors = outline{}, "", nil
	return err
}

// convertBatch adds the batch's JSON, without its closing brackets, to what is ready to be read.
func (t *yamlText) convertBatch(closing string) error {
	converted, err := t.converter.convert(t.batch, t.firstLine, t.lines.size)
	if err != nil {
		return err
	}
	converted, opens := bytes.CutPrefix(converted, []byte(t.reopened))
	converted, closes := bytes.CutSuffix(converted, []byte(closing))
	if !opens || !closes {
		return fmt.Errorf("line %d: cannot tell where the items of this long list begin: save it as JSON", t.firstLine)
	}
	if t.reopened != "" {
		t.converted.WriteByte(',')
	}
	t.converted.Write(converted)
	if closing == "" && len(converted) > 0 {
		t.converted.WriteByte('\n')
	}
	t.convertedLine, t.firstLine = t.firstLine, t.lines.line
	t.batch, t.punctuation = t.batch[:0], 0
	return nil
}
