package dump

import (
	"bufio"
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

// openText returns a dump's text: unzipped, as UTF-8 with no byte order mark.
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
	return bufio.NewReaderSize(text, bufferSize), nil
}
