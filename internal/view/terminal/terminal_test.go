package terminal

import (
	"strings"
	"testing"
)

func TestTableAlignsWideAndEscapedText(t *testing.T) {
	var table Table
	table.BoldRow(Left("NAME"), Right("CPU"))
	table.Row(Left("節点"), Right("1").In(Alarm))
	table.Row(Left("a\x1b[2J\n"), Right("250m"))
	want := "NAME         CPU\n節点           1\na\\x1b[2J\\n  250m\n"
	if got := table.Render(Style{}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	got := table.Render(Style{Colour: true})
	if !strings.Contains(got, "   \x1b[31m1\x1b[0m\n") || strings.Contains(got, "\x1b[2J") {
		t.Errorf("coloured table = %q", got)
	}
}

func TestWrapKeepsEveryWordWithinTheWidth(t *testing.T) {
	got := Style{}.Wrap("  ", strings.Repeat("word ", 30))
	if want := "  " + strings.Repeat("word ", 18) + "word\n  " + strings.Repeat("word ", 10) + "word\n"; got != want {
		t.Errorf("got %q", got)
	}
}
