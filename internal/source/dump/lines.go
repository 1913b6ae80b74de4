package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// piece is a line without its line end, or a part of a line that is longer than the buffer.
type piece struct {
	text                 []byte
	startsLine, endsLine bool
}

// lineReader splits text at LF, CRLF or CR, and drops what kubectl and helm print around their objects.
// What it drops becomes blank lines, so that line numbers stay right.
type lineReader struct {
	text *bufio.Reader
	// line is the number of the line that the last piece belongs to.
	line    int
	size    int64
	midLine bool
	afterCR bool
	// err ends the text once what is buffered has been handed out.
	err error

	inNotice        bool
	inLogs, sawLogs bool
}

var (
	// notice matches the lines that kubectl and helm print beside a complete answer.
	notice = regexp.MustCompile(
		`^(Warning: |WARNING: |Pulled: |Digest: |No resources found|Cluster info dumped to |[IW]\d{4} \d\d:\d\d:)`)
	// failure matches the lines that they print in place of objects. YAML would take most for a key and its value.
	failure = regexp.MustCompile(`^(Error from server|[Ee]rror: |Unable to connect to |The connection to the server )`)
)

// next returns a piece that is valid until the next call.
func (r *lineReader) next() (piece, error) {
	p, err := r.split()
	if err != nil {
		return piece{}, err
	}
	if p.startsLine {
		r.line++
		r.inNotice = false
		// openText removes only the first byte order mark, and files joined with cat each have one.
		p.text = bytes.TrimPrefix(p.text, []byte("\ufeff"))
	}
	switch {
	case r.inLogs:
		// The marker follows the log's last line directly if that has no line break.
		r.inLogs = !bytes.Contains(p.text, []byte("==== END logs for container "))
	case r.inNotice:
	case !p.startsLine || len(p.text) == 0 || p.text[0] == ' ' || p.text[0] == '{':
		return p, nil
	case bytes.HasPrefix(p.text, []byte("==== START logs for container ")):
		r.inLogs, r.sawLogs = true, true
	case notice.Match(p.text):
		r.inNotice = true
	case failure.Match(p.text):
		return piece{}, fmt.Errorf("line %d: the command that wrote the file failed: %.300q", r.line, p.text)
	default:
		return p, nil
	}
	p.text = nil
	return p, nil
}

// copyIndented copies the indented lines that come next, without their indentation and with LF for a line end, for as
// long as they are buffered and fit. No such line can begin a notice, so this spares them the work of next.
func (r *lineReader) copyIndented(buffer []byte) (copied, lines int) {
	if r.midLine || r.inLogs || r.size > maxFileBytes {
		return 0, 0
	}
	text, _ := r.text.Peek(r.text.Buffered())
	rest := text
	if r.afterCR {
		rest = bytes.TrimPrefix(rest, []byte("\n"))
	}
	for len(rest) > 0 && rest[0] == ' ' {
		content := trimIndent(rest)
		end := indexLineEnd(content)
		// What follows a CR must be in sight, to tell whether it is an LF.
		if end < 0 || end+1 == len(content) || end >= len(buffer)-copied {
			break
		}
		copied += copy(buffer[copied:], content[:end]) + 1
		buffer[copied-1] = '\n'
		lines++
		rest = content[end+1:]
		if content[end] == '\r' && rest[0] == '\n' {
			rest = rest[1:]
		}
	}
	if lines > 0 {
		r.discard(len(text) - len(rest))
		r.line, r.afterCR, r.inNotice = r.line+lines, false, false
	}
	return copied, lines
}

func (r *lineReader) split() (piece, error) {
	if r.afterCR && bytes.HasPrefix(r.peek(1), []byte("\n")) {
		r.discard(1)
	}
	text, _ := r.text.Peek(r.text.Buffered())
	end := indexLineEnd(text)
	for end < 0 && len(text) < bufferSize && r.err == nil {
		searched := len(text)
		r.peek(searched + 1)
		text, _ = r.text.Peek(r.text.Buffered())
		end = indexLineEnd(text[searched:])
		if end >= 0 {
			end += searched
		}
	}
	switch {
	case r.size > maxFileBytes:
		return piece{}, errFileTooLarge
	case len(text) == 0, end < 0 && r.err != nil && !errors.Is(r.err, io.EOF):
		return piece{}, r.err
	}
	p := piece{text: text, startsLine: !r.midLine, endsLine: end >= 0}
	r.midLine, r.afterCR = !p.endsLine, p.endsLine && text[end] == '\r'
	if p.endsLine {
		p.text = text[:end]
		r.discard(1)
	}
	r.discard(len(p.text))
	return p, nil
}

// peek returns the next size bytes, or fewer if the text ends. It keeps the error, which bufio reports only once.
func (r *lineReader) peek(size int) []byte {
	if r.err != nil {
		size = min(size, r.text.Buffered())
	}
	text, err := r.text.Peek(size)
	if err != nil {
		r.err = err
	}
	return text
}

func (r *lineReader) discard(size int) {
	_, _ = r.text.Discard(size)
	r.size += int64(size)
}

// indexLineEnd is bytes.IndexAny(text, "\r\n"), several times as fast. It searches in windows, so that looking for
// the line end that a file does not use stops early.
func indexLineEnd(text []byte) int {
	const windowSize = 512
	for start := 0; start < len(text); start += windowSize {
		window := text[start:min(start+windowSize, len(text))]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return -1
}

// skipPreamble passes over blank lines and notices, and returns a copy of the start of what follows.
func (r *lineReader) skipPreamble() []byte {
	for {
		head := r.peek(4096)
		line := head
		if r.afterCR {
			line = bytes.TrimPrefix(line, []byte("\n"))
		}
		end := indexLineEnd(line)
		if end < 0 || len(bytes.TrimSpace(line[:end])) > 0 && !notice.Match(line[:end]) {
			return bytes.Clone(line)
		}
		if _, err := r.next(); err != nil {
			return nil // The next call fails in the same way.
		}
	}
}

func isSeparator(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) && endsWord(line[3:])
}

// endsWord reports whether the rest of a line is empty or begins with a space.
func endsWord(rest []byte) bool { return len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' }

func trimIndent(line []byte) []byte {
	const eight = "        "
	for len(line) >= len(eight) && string(line[:len(eight)]) == eight {
		line = line[len(eight):]
	}
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	return line
}
