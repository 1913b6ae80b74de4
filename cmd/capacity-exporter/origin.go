package main

import (
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const markdownOutput = "markdown"

// addOutputFlag gives a command the formats that every answer has.
func addOutputFlag(clause *kingpin.CmdClause, output *string) {
	clause.Flag("output", "Output format: table, json or markdown.").
		Short('o').Default("table").EnumVar(output, "table", "json", markdownOutput)
}

// style is how to write an answer for a person.
func (e environment) style() terminal.Style {
	if e.markdown {
		return terminal.Style{Markdown: true}
	}
	return terminal.StyleOf(e.stdout)
}

// writeOrigin goes before every answer that is written for a person.
func (e environment) writeOrigin(from origin.Origin) error {
	e.hasMarkedExample()
	return text.WriteOrigin(e.stdout, from, time.Now(), e.style())
}

// writeDocument writes an answer for a person, after its origin.
func (e environment) writeDocument(from origin.Origin, answer *terminal.Document) error {
	if err := e.writeOrigin(from); err != nil {
		return err
	}
	return answer.Write(e.stdout, e.style())
}

// hasMarkedExample is for an answer that says itself whether it is about the example.
func (e environment) hasMarkedExample() { *e.owesExampleNote = false }

// markExample is for the others, such as CSV.
func (e environment) markExample() {
	if *e.owesExampleNote {
		e.say("note", "these figures are from an example cluster, not a real one")
	}
	e.hasMarkedExample()
}
