package dump

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferSize = 64 << 10
	gzipMagic  = "\x1f\x8b"
)

// openText returns a dump's text: unzipped, as UTF-8 with no byte order mark, in lines that end in LF or CRLF.
func openText(raw io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReaderSize(raw, bufferSize)
	var content io.Reader = buffered
	if head, _ := buffered.Peek(len(gzipMagic)); string(head) == gzipMagic {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("broken gzip: %w", err)
		}
		content = unzipped
	}
	text := transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	return bufio.NewReaderSize(lineFeedReader{bufio.NewReader(text)}, bufferSize), nil
}

// lineFeedReader replaces each CR that no LF follows with an LF. The parsers accept a lone CR,
// but lineReader splits the text before they see it.
type lineFeedReader struct{ text *bufio.Reader }

func (r lineFeedReader) Read(buffer []byte) (int, error) {
	n, err := r.text.Read(buffer)
	rest := buffer[:n]
	for {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
		}
		following := rest[i+1:]
		if len(following) == 0 {
			following, _ = r.text.Peek(1) // The next Read returns the same error.
		}
		if len(following) == 0 || following[0] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}
