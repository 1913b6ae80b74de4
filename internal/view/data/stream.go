package data

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"
)

// WriteJSON writes a value as one indented document.
func WriteJSON(w io.Writer, value any) error {
	out := newStream(w)
	out.text(out.json(value, "") + "\n")
	return out.flush()
}

// stream writes a document in pieces. After the first error it does nothing, and flush returns that error.
type stream struct {
	out *bufio.Writer
	err error
}

func newStream(w io.Writer) *stream { return &stream{out: bufio.NewWriterSize(w, 64<<10)} }

func (s *stream) text(text string) {
	if s.err == nil {
		_, s.err = s.out.WriteString(text)
	}
}

func (s *stream) flush() error { return cmp.Or(s.err, s.out.Flush()) }

// json encodes a value, with a prefix before every line but the first.
func (s *stream) json(value any, prefix string) string {
	if s.err != nil {
		return ""
	}
	var encoded []byte
	encoded, s.err = json.MarshalIndent(value, prefix, "  ")
	return escapeInvisible(string(encoded))
}

func (s *stream) yaml(value any) string {
	asJSON := s.json(value, "")
	if s.err != nil {
		return ""
	}
	var encoded []byte
	encoded, s.err = yaml.JSONToYAML([]byte(asJSON))
	return string(encoded)
}

// escapeInvisible escapes what encoding/json leaves raw in a string, such as DEL and the 8-bit
// control codes. A terminal would act on them, and the YAML parser refuses them.
func escapeInvisible(encoded string) string {
	var escaped strings.Builder
	escaped.Grow(len(encoded))
	for _, r := range encoded {
		if r >= '\x7f' && r <= '\uffff' && !unicode.IsGraphic(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
