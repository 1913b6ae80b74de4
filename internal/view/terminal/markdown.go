package terminal

import (
	"regexp"
	"strings"
)

var (
	// markup finds what GitHub or a chat would act on within a word: emphasis, links, HTML, entities, mentions,
	// references, formulas and emoji.
	markup = regexp.MustCompile("[][\\\\`*<>|&~#@$]|(^|[^\\pL\\pN])_|_($|[^\\pL\\pN])|://|(?i:www\\.)|:[\\w+-]+:")
	// opener finds a first word that would turn a paragraph into a list, a rule or a heading.
	opener    = regexp.MustCompile(`^([-+=]+|\d+[.)])( |$)`)
	backticks = regexp.MustCompile("`+")
)

func (d *Document) markdown() string {
	var out strings.Builder
	for i, block := range d.Blocks {
		if block.Kind == gapBlock {
			continue
		}
		out.WriteString(block.markdown())
		listGoesOn := block.Kind == ItemBlock && i+1 < len(d.Blocks) && d.Blocks[i+1].Kind == ItemBlock
		if !listGoesOn {
			out.WriteString("\n")
		}
	}
	return out.String()
}

func (b Block) markdown() string {
	switch b.Kind {
	case HeadingBlock:
		return "**" + literal(b.Text) + "**\n"
	case ItemBlock:
		return "- " + literalLine(b.Text) + "\n"
	case TableBlock:
		return b.Table.markdown()
	case CodeBlock:
		b.Indent = ""
		code := b.Render(Style{})
		fence := "``" + fenceFor(code)
		return fence + "\n" + code + fence + "\n"
	}
	return literalLine(b.Text) + "\n"
}

func (t *Table) markdown() string {
	var out strings.Builder
	for i, row := range t.rows {
		if len(row) == 0 {
			continue
		}
		rule := ""
		for _, cell := range row {
			text := strings.ReplaceAll(literal(cell.Text), "|", `\|`)
			if i > 0 && text != "" && cell.Tone != "" && cell.Tone != Faint {
				text = "**" + text + "**"
			}
			out.WriteString("| " + text + " ")
			if cell.Right {
				rule += "|--:"
			} else {
				rule += "|---"
			}
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(rule + "|\n")
		}
	}
	return out.String()
}

// literal keeps text from acting as Markdown. It uses code spans, for a backslash stops no link or mention.
func literal(text string) string {
	words := strings.Fields(Escape(text))
	for i, word := range words {
		if markup.MatchString(word) {
			words[i] = codeSpan(word)
		}
	}
	return strings.Join(words, " ")
}

func literalLine(text string) string {
	return opener.ReplaceAllString(literal(text), "`$1`$2")
}

func codeSpan(word string) string {
	fence := fenceFor(word)
	if len(fence) > 1 {
		word = " " + word + " "
	}
	return fence + word + fence
}

// fenceFor is a run of backticks longer than any in the text.
func fenceFor(text string) string {
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}
