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
	case bytes.HasPrefix(p.text, []byte("%")) && len(t.outline.levels) == 0:
		p.text = nil // A directive belongs to the separator, which the parser does not see.
	case t.outline.startsAnotherList(p.text):
		err = t.endDocument()
	}
	if err != nil {
		return err
	}
	return t.add(p)
}

// add appends a piece to the batch, and converts the batch if it is full where an item begins.
func (t *yamlText) add(p piece) error {
	rest := p.text
	for atLineStart := p.startsLine; ; atLineStart = false {
		length, beforeItem := t.outline.advance(rest, atLineStart)
		if err := t.appendText(rest[:length]); err != nil {
			return err
		}
		rest = rest[length:]
		if !beforeItem {
			break
		}
		if len(t.batch) > batchBytes || t.punctuation > batchPunctuation {
			if err := t.cut(); err != nil {
				return err
			}
		}
	}
	if p.endsLine {
		t.batch = append(t.batch, '\n')
	}
	return nil
}

func (t *yamlText) appendText(text []byte) error {
	t.batch = append(t.batch, text...)
	for i, c := range text {
		if c == ',' || c == ':' || c == '[' || c == '{' || (c == '-' || c == '?') && endsWord(text[i+1:]) {
			t.punctuation++
		}
	}
	switch {
	case len(t.batch) > maxObjectBytes:
		return fmt.Errorf("line %d: %w", t.lines.line, errObjectTooLarge)
	case t.punctuation > maxPunctuation:
		return fmt.Errorf("line %d: %w", t.lines.line, errTooManyMarks)
	}
	return nil
}

func (t *yamlText) cut() error {
	inYAML, inJSON := t.outline.brackets()
	t.batch = append(t.batch, inYAML.closing...)
	if err := t.convertBatch(inJSON.closing); err != nil {
		return err
	}
	t.batch = append(t.batch, inYAML.opening...)
	t.firstLine -= strings.Count(inYAML.opening, "\n")
	t.reopened = inJSON.opening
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
	if t.reopened != "" && !bytes.HasPrefix(converted, []byte("]")) {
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
