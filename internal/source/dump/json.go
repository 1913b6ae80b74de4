package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// lenient accepts what kubectl accepts.
func lenient() []jsontext.Options {
	return []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
}

func (f *file) readJSON(lines *lineReader) error {
	text := &jsonText{lines: lines}
	decoder := jsontext.NewDecoder(text, lenient()...)
	for {
		text.taken = 0
		current := &document{file: f, afterItem: func() { text.taken = 0 }}
		err := current.scan(decoder)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = current.finish()
		}
		if err != nil {
			return locate(err, decoder, text)
		}
		f.documents++
	}
}

// locate puts the line, and for a syntax error the path, in front of an error.
func locate(err error, decoder *jsontext.Decoder, text *jsonText) error {
	unread := decoder.UnreadBuffer()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if isSyntax {
		unread = unread[min(max(syntax.ByteOffset-decoder.InputOffset(), 0), int64(len(unread))):]
	}
	line := 1 + text.breaks - bytes.Count(unread, []byte("\n"))
	switch {
	case errors.Is(err, errObjectTooLarge):
		err = errObjectTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the file is cut short", text.lines.line)
	case isSyntax && strings.Contains(syntax.Err.Error(), "max depth"):
		err = errors.New("nested deeper than the limit of 10,000 levels")
	case isSyntax:
		err = fmt.Errorf("broken JSON at %s: %w", fieldPath(syntax.JSONPointer), syntax.Err)
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// fieldPath writes a JSON pointer as Kubernetes writes a field: spec.containers[0].name.
func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if token != "" && strings.Trim(token, "0123456789") == "" {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	if path.Len() == 0 {
		return "the top level"
	}
	return fmt.Sprintf("%.200s", strings.TrimPrefix(path.String(), "."))
}
