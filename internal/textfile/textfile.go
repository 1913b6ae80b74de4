// Package textfile reads a file as people really save it: gzipped, with a byte
// order mark, any line ends, or in PowerShell's UTF-16. It imports nothing of the product.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// Decode returns a stream's text as UTF-8 with no byte order mark, in lines that end in LF or CRLF.
func Decode(raw io.Reader) (*bufio.Reader, error) {
	text, err := toUTF8(raw)
	if err != nil {
		return nil, err
	}
	head, err := text.Peek(4096)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Contains(head, []byte("\n")) || !bytes.Contains(bytes.TrimSuffix(head, []byte("\r")), []byte("\r")) {
		return text, nil
	}
	return bufio.NewReaderSize(transform.NewReader(text, runes.Map(returnToLineFeed)), bufferSize), nil
}

func returnToLineFeed(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

func toUTF8(raw io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(raw, bufferSize)
	if head, _ := text.Peek(2); bytes.Equal(head, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, fmt.Errorf("broken gzip: %w", err)
		}
		text = bufio.NewReaderSize(unzipped, bufferSize)
	}
	head, _ := text.Peek(4)
	switch {
	case len(head) < 2:
	case bytes.HasPrefix(head, []byte{0xff, 0xfe, 0, 0}), bytes.HasPrefix(head, []byte{0, 0, 0xfe, 0xff}):
		return nil, fmt.Errorf("the text is UTF-32: save it as UTF-8")
	case bytes.HasPrefix(head, []byte{0xef, 0xbb, 0xbf}):
		_, _ = text.Discard(3)
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0:
		return fromUTF16(text, unicode.LittleEndian), nil
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0:
		return fromUTF16(text, unicode.BigEndian), nil
	}
	return text, nil
}

func fromUTF16(text io.Reader, order unicode.Endianness) *bufio.Reader {
	return bufio.NewReaderSize(transform.NewReader(text, unicode.UTF16(order, unicode.UseBOM).NewDecoder()), bufferSize)
}
