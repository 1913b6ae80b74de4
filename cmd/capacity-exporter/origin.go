package main

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

// writeOrigin goes before every answer that is written for a person.
func (e environment) writeOrigin(from origin.Origin) error {
	return text.WriteOrigin(e.stdout, from, time.Now(), terminal.StyleOf(e.stdout))
}
