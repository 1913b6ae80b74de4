package dump

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// lineReader yields a file's text without what kubectl cluster-info dump mixes
// into it. What it drops becomes blank lines, so that line numbers stay right.
type lineReader struct {
	text *bufio.Reader
	// line is the number of the line that the last piece belongs to.
	line    int
	size    int64
	midLine bool

	inLogs, sawLogs bool
}

// next returns a line, or a piece of a long one, that is valid until the next call.
func (r *lineReader) next() (piece []byte, startsLine bool, err error) {
	piece, err = r.text.ReadSlice('\n')
	startsLine = !r.midLine
	r.midLine = errors.Is(err, bufio.ErrBufferFull)
	r.size += int64(len(piece))
	if r.size > maxFileBytes {
		return nil, false, errFileTooLarge
	}
	failed := err != nil && !r.midLine && !errors.Is(err, io.EOF)
	if len(piece) == 0 || failed {
		return nil, false, err
	}
	if startsLine {
		r.line++
		// openText removes only the first byte order mark, and files joined with cat each have one.
		piece = bytes.TrimPrefix(piece, []byte("\ufeff"))
	}
	switch {
	case r.inLogs:
		// The marker follows the log's last line directly if that has no line break.
		r.inLogs = !bytes.Contains(piece, []byte("==== END logs for container "))
	case startsLine && bytes.HasPrefix(piece, []byte("==== START logs for container ")):
		r.inLogs, r.sawLogs = true, true
	case startsLine && bytes.HasPrefix(piece, []byte("Cluster info dumped to ")):
	default:
		return piece, startsLine, nil
	}
	return []byte("\n"), startsLine, nil
}

func isSeparator(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || bytes.ContainsAny(line[3:4], " \t\r\n"))
}

// jsonText presents the lines as one stream, and fails once a single value has taken too much of it.
type jsonText struct {
	lines   *lineReader
	pending []byte
	// breaks counts the line breaks handed out, and taken the bytes since the last object ended.
	breaks, taken int
}

func (t *jsonText) Read(buffer []byte) (n int, err error) {
	if t.taken > maxObjectBytes {
		return 0, errObjectTooLarge
	}
	buffer = buffer[:min(len(buffer), 256<<10)]
	for n < len(buffer) && err == nil {
		if len(t.pending) == 0 {
			var startsLine bool
			t.pending, startsLine, err = t.lines.next()
			if startsLine && isSeparator(t.pending) {
				t.pending = t.pending[3:]
			}
		}
		copied := copy(buffer[n:], t.pending)
		t.pending = t.pending[copied:]
		n += copied
	}
	t.breaks += bytes.Count(buffer[:n], []byte("\n"))
	t.taken += n
	return n, err
}
