package terminal

import (
	"strings"
	"testing"
)

func written(t *testing.T, d *Document, style Style) string {
	t.Helper()
	var out strings.Builder
	if err := d.Write(&out, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestADocumentSaysTheSameInBothForms(t *testing.T) {
	var table Table
	table.BoldRow(Left("NODE"), Right("ROOM"))
	table.Row(Left("a|b"), Right("0").In(Alarm))
	var d Document
	d.Gap()
	d.Heading(Alarm, "No.")
	d.Paragraphs("Why:")
	d.Items("one", "two")
	d.Gap()
	d.Gap()
	d.Table(&table)
	d.Add(Block{Kind: CodeBlock, Indent: " ", Lines: []string{"a: ```"}})
	d.Gap()

	for style, want := range map[Style]string{
		{}: "No.\nWhy:\n  one\n  two\n\nNODE  ROOM\na|b      0\n a: ```\n",
		{Markdown: true}: "**No.**\n\nWhy:\n\n- one\n- two\n\n| NODE | ROOM |\n|---|--:|\n| `a\\|b` | **0** |\n\n" +
			"``````\na: ```\n``````\n\n",
	} {
		if got := written(t, &d, style); got != want {
			t.Errorf("%+v: got %q, want %q", style, got, want)
		}
	}
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"pool general_2: 85% (ns/web-1).": "pool general_2: 85% (ns/web-1).",
		"<img src=x>":                     "`<img` `src=x>`",
		"[a](b) ![c](d)":                  "`[a](b)` `![c](d)`",
		"*a* _b_ ~c~ $d$ &lt;":            "`*a*` `_b_` `~c~` `$d$` `&lt;`",
		"@all #1 :smile:":                 "`@all` `#1` `:smile:`",
		"www.example.com http://example":  "`www.example.com` `http://example`",
		"a`b":                             "`` a`b ``",
		"a\n# b":                          "`a\\n#` b",
		"- a":                             "`-` a",
		"1. a":                            "`1.` a",
		"---":                             "`---`",
	} {
		var d Document
		d.Paragraphs(text)
		if got := written(t, &d, Style{Markdown: true}); got != want+"\n\n" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
