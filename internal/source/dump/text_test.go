package dump

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLineEndsDoNotDependOnWhereAReadStops(t *testing.T) {
	const saved, want = "a\r\nb\rc\n\r\r\nd\r", "a|b|c|||d|"
	for name, raw := range map[string]io.Reader{
		"at once":      strings.NewReader(saved),
		"byte by byte": iotest.OneByteReader(strings.NewReader(saved)),
	} {
		text, err := openText(raw)
		if err != nil {
			t.Fatal(err)
		}
		lines, got := &lineReader{text: text}, ""
		var line piece
		for line, err = lines.next(); err == nil; line, err = lines.next() {
			got += string(line.text) + "|"
		}
		if got != want || !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestAnErrorNamesTheSameLineHoweverTheFileIsSaved(t *testing.T) {
	for text, want := range map[string]string{
		"{\"kind\":\"Node\",\n\"spec\":,}": "line 2: broken JSON",
		nodeYAML + "---\na: 1\n b: 2\n":    "line 9: broken YAML",
	} {
		for saving, save := range savings() {
			_, _, err := read(strings.NewReader(save(text)))
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", saving, err, want)
			}
		}
	}
}
