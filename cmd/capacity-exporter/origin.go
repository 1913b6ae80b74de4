package main

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const markdownOutput = "markdown"

// style is how to write an answer for a person.
func (e environment) style() terminal.Style {
	if e.markdown {
		return terminal.Style{Markdown: true}
	}
	return terminal.StyleOf(e.stdout)
}

// writeOrigin goes before every answer that is written for a person.
func (e environment) writeOrigin(from origin.Origin) error {
	return text.WriteOrigin(e.stdout, from, time.Now(), e.style())
}

// writeDocument writes an answer for a person, after its origin.
func (e environment) writeDocument(from origin.Origin, answer *terminal.Document) error {
	if err := e.writeOrigin(from); err != nil {
		return err
	}
	return answer.Write(e.stdout, e.style())
}
