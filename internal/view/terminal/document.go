package terminal

import (
	"io"
	"regexp"
	"strings"
)

// Document is an answer as headings, paragraphs and tables, so that a terminal, Markdown and the page
// all say the same. Its zero value is ready to use.
type Document struct{ Blocks []Block }

// BlockKind says which fields of a Block are set.
type BlockKind string

// The kinds.
const (
	HeadingBlock   BlockKind = "heading"
	ParagraphBlock BlockKind = "paragraph"
	ItemBlock      BlockKind = "item"
	TableBlock     BlockKind = "table"
	CodeBlock      BlockKind = "code"
	gapBlock       BlockKind = "gap"
)

// Block is one part of a Document. Its text is not escaped yet.
type Block struct {
	Kind  BlockKind
	Text  string
	Tone  Tone
	Table *Table
	Lines []string
	// Indent applies to a terminal only.
	Indent string
}

// Add appends blocks as they are.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// Heading adds a line that stands out, such as a verdict. It is not wrapped.
func (d *Document) Heading(tone Tone, text string) {
	d.Add(Block{Kind: HeadingBlock, Tone: tone, Text: text})
}

// Paragraphs adds a paragraph for each text.
func (d *Document) Paragraphs(texts ...string) {
	for _, text := range texts {
		d.Add(Block{Kind: ParagraphBlock, Text: text})
	}
}

// Items adds the entries of a list, which a terminal indents.
func (d *Document) Items(texts ...string) {
	for _, text := range texts {
		d.Add(Block{Kind: ItemBlock, Text: text, Indent: "  "})
	}
}

// Table adds a table whose first row is its headings.
func (d *Document) Table(table *Table) { d.Add(Block{Kind: TableBlock, Table: table}) }

// Gap leaves an empty line in a terminal, unless nothing comes before it or after it.
func (d *Document) Gap() { d.Add(Block{Kind: gapBlock}) }

// ReplaceWords changes each word of the document, less the punctuation around it.
func (d *Document) ReplaceWords(replace func(word string) string) {
	for i := range d.Blocks {
		block := &d.Blocks[i]
		if block.Text = wordPattern.ReplaceAllStringFunc(block.Text, replace); block.Table == nil {
			continue
		}
		for _, row := range block.Table.rows {
			for j := range row {
				row[j].Text = wordPattern.ReplaceAllStringFunc(row[j].Text, replace)
			}
		}
	}
}

var wordPattern = regexp.MustCompile(`\w([\w./-]*\w)?`)

// Write writes the document for a terminal or, if the style says so, as Markdown.
func (d *Document) Write(w io.Writer, style Style) error {
	if style.Markdown {
		_, err := io.WriteString(w, d.markdown())
		return err
	}
	var out strings.Builder
	gap := false
	for _, block := range d.Blocks {
		if block.Kind == gapBlock {
			gap = out.Len() > 0
			continue
		}
		if gap {
			out.WriteString("\n")
		}
		gap = false
		out.WriteString(block.Render(style))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Render lays the block out for a terminal.
func (b Block) Render(style Style) string {
	switch b.Kind {
	case HeadingBlock:
		return style.Paint(b.Tone, b.Text) + "\n"
	case TableBlock:
		return b.Table.Render(style)
	case CodeBlock:
		var lines strings.Builder
		for _, line := range b.Lines {
			lines.WriteString(b.Indent + Escape(line) + "\n")
		}
		return lines.String()
	}
	return style.Wrap(b.Indent, b.Text)
}
