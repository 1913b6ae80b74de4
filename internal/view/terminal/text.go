// Package terminal lays out tables and prose for a person, in a terminal or as Markdown, and keeps the
// cluster's text from acting as control codes or markup. It imports nothing of the product.
package terminal

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// IsTerminal reports whether a stream is an interactive terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Style says what a stream can show. Its zero value is plain text.
type Style struct {
	Bars, Colour bool
	// Markdown applies to a Document.
	Markdown bool
	// Columns is the terminal's width, or 0 if there is none.
	Columns int
}

// The least width that anything is laid out for, and that of a file.
const narrowWidth, fileWidth = 80, 120

func (s Style) width() int { return max(cmp.Or(s.Columns, fileWidth), narrowWidth) }

// Fits reports whether a line is short enough.
func (s Style) Fits(width int) bool { return s.Markdown || width <= s.width() }

// StyleOf gives a terminal bars, and colour unless NO_COLOR is set.
func StyleOf(w io.Writer) Style {
	if !IsTerminal(w) {
		return Style{}
	}
	columns, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	return Style{Bars: true, Colour: os.Getenv("NO_COLOR") == "", Columns: columns}
}

// Tone is a colour or weight, as its ANSI parameter.
type Tone string

// The tones; the zero value is plain.
const (
	Bold    Tone = "1"
	Faint   Tone = "2"
	Alarm   Tone = "31"
	Warning Tone = "33"
)

// Paint escapes text and, where there is colour, gives it a tone.
func (s Style) Paint(tone Tone, text string) string {
	text = Escape(text)
	if !s.Colour || tone == "" || text == "" {
		return text
	}
	return "\x1b[" + string(tone) + "m" + text + "\x1b[0m"
}

// Escape spells out control and other invisible characters, line breaks included.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// Wrap escapes a paragraph and breaks it into indented lines that fit a terminal.
func (s Style) Wrap(indent, text string) string {
	width := min(s.width(), 100)
	var lines strings.Builder
	line := indent
	for _, word := range strings.Fields(Escape(text)) {
		switch {
		case line == indent:
		case runewidth.StringWidth(line+word) >= width:
			lines.WriteString(line + "\n")
			line = indent
		default:
			line += " "
		}
		line += word
	}
	return lines.String() + line + "\n"
}

// Bar draws a share between 0 and 1; a larger one fills it.
func Bar(share float64) string {
	const width = 8
	filled := int(min(max(share, 0), 1)*width + 0.5)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

// Count writes a number with its noun: "1 node", "2 nodes".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}
