package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// rereadOptions are for JSON that has been through readDocuments, which has refused repeated keys already.
func rereadOptions() []jsontext.Options {
	return []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
}

// jsonStream is a file's documents as JSON, whichever format they are written in.
type jsonStream interface {
	io.Reader
	// place says where in the file the reader is, given what it has taken from the stream but not used.
	place(unread []byte) string
}

// objectLimiter fails once a single object has taken too much of a stream.
type objectLimiter struct {
	stream io.Reader
	// taken and commas count since the last object ended.
	taken, commas int
	// err is the stream's own error, which the decoder would wrap in its words.
	err error
}

func (l *objectLimiter) reset() { l.taken, l.commas = 0, 0 }

func (l *objectLimiter) Read(buffer []byte) (int, error) {
	if l.taken > maxObjectBytes {
		return 0, errObjectTooLarge
	}
	if l.commas > maxPunctuation {
		return 0, errTooManyMarks
	}
	if l.err != nil {
		return 0, l.err
	}
	n, err := l.stream.Read(buffer[:min(len(buffer), 64<<10)])
	l.taken += n
	l.commas += countBytes(buffer[:n], ",")
	l.err = err
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (f *file) readDocuments(stream jsonStream) error {
	f.window = window{stream: stream, buffer: f.windowBuffer}
	f.limiter = objectLimiter{stream: &f.window}
	decoder := jsontext.NewDecoder(&f.limiter, jsontext.AllowInvalidUTF8(true))
	for {
		err := f.readDocument(decoder, nil)
		switch {
		case err == nil:
			f.documents++
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, f.limiter.err) && !errors.Is(err, io.ErrUnexpectedEOF):
			return f.limiter.err
		default:
			return locate(err, decoder, &f.window)
		}
	}
}

// mendPath finds the path of a syntax error in a member's value again. The decoder garbles the names in it if it
// has refilled its buffer since it read them.
func mendPath(err error, decoder *jsontext.Decoder) {
	value := bytes.Clone(bytes.TrimLeft(decoder.UnreadBuffer(), ": \t\n"))
	_, again := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true)).ReadValue()
	whole, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if within, ok := errors.AsType[*jsontext.SyntacticError](again); ok && isSyntax {
		whole.JSONPointer = decoder.StackPointer() + within.JSONPointer
	}
}

// locate puts the place, and for a syntax error the path, in front of an error.
func locate(err error, decoder *jsontext.Decoder, stream jsonStream) error {
	unread := decoder.UnreadBuffer()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if isSyntax {
		unread = unread[min(max(syntax.ByteOffset-decoder.InputOffset(), 0), int64(len(unread))):]
	}
	switch {
	case errors.Is(err, errObjectTooLarge):
		err = errObjectTooLarge
	case errors.Is(err, errTooManyMarks):
		err = errTooManyMarks
	case errors.Is(err, io.ErrUnexpectedEOF):
		err, unread = errCutShort, nil
	case errors.Is(err, jsontext.ErrDuplicateName):
		err = fmt.Errorf("the key %s is repeated", fieldPath(syntax.JSONPointer))
	case isSyntax && strings.Contains(syntax.Err.Error(), "max depth"):
		err = errTooDeep
	case isSyntax:
		err = fmt.Errorf("broken JSON at %s: %w", fieldPath(syntax.JSONPointer), syntax.Err)
	}
	return fmt.Errorf("%s: %w", stream.place(unread), err)
}

// jsonText joins the lines of a JSON file again. It leaves out their indentation, which is most of what kubectl
// writes and would otherwise be scanned twice.
type jsonText struct {
	lines   *lineReader
	pending piece
	// breaks counts the line breaks before what is pending.
	breaks int
}

func (t *jsonText) Read(buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		switch {
		case len(t.pending.text) > 0:
			copied := copy(buffer[n:], t.pending.text)
			t.pending.text = t.pending.text[copied:]
			n += copied
		case t.pending.endsLine:
			buffer[n] = '\n'
			n++
			t.breaks++
			t.pending.endsLine = false
		default:
			copied, lines := t.lines.copyIndented(buffer[n:])
			if lines > 0 {
				n, t.breaks = n+copied, t.breaks+lines
				continue
			}
			t.pending, err = t.lines.next()
			if t.pending.startsLine && isSeparator(t.pending.text) {
				t.pending.text = t.pending.text[3:]
			} else if t.pending.startsLine {
				t.pending.text = trimIndent(t.pending.text)
			}
		}
	}
	return n, err
}

func (t *jsonText) place(unread []byte) string {
	return fmt.Sprintf("line %d", min(1+t.breaks-bytes.Count(unread, []byte("\n")), t.lines.line))
}

// startsWithJSON tells JSON from YAML, whose flow style also opens with a brace but leaves keys unquoted.
func startsWithJSON(head []byte) bool {
	head = bytes.TrimSpace(head)
	inner := bytes.TrimLeft(head, "[{ \t\r\n")
	return len(inner) < len(head) && (len(inner) == 0 || bytes.ContainsAny(inner[:1], `"}]`))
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
