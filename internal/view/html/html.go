// Package html draws the results of analyses as the exporter's page and as a saved report. Both are HTML and SVG,
// and load nothing. Only a live page has a script, which refreshes it. It works out only geometry; the sentences are
// package text's.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

var (
	//go:embed templates
	files embed.FS
	//go:embed style.css
	style string
	//go:embed refresh.js
	script string

	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/*.html"))
	})
)

// Policy is the content security policy: our one style sheet, our icon, and forms that come back to us.
// A live page may also run our one script, which asks only us.
func (s *Site) Policy() string {
	policy := "default-src 'none'; style-src " + hashOf(style) + "; img-src data:; form-action 'self'; base-uri 'none'"
	if s.Live {
		policy += "; script-src " + hashOf(script) + "; connect-src 'self'"
	}
	return policy
}

func hashOf(source string) string {
	hash := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// Site is what is the same on every page of one exporter.
type Site struct {
	Cluster, Version string
	// Live says that the figures change, as a file's do not.
	Live bool
	// MetricsPath starts with a slash.
	MetricsPath string
	// Views says which are turned on.
	Views map[View]bool
	// GroupLabels are the node labels that nodes can be grouped by.
	GroupLabels []string
}

// Has reports whether a view is turned on.
func (s *Site) Has(view View) bool { return s.Views[view] }

// groupings lists a view's default first. For nodes, all but that one tell of single nodes, or of labels.
func (s *Site) groupings(view View) []breakdown.Grouping {
	switch view {
	case NamespacesView:
		return []breakdown.Grouping{breakdown.ByNamespace}
	case TeamsView:
		return []breakdown.Grouping{breakdown.ByTeam}
	}
	groupings := []breakdown.Grouping{breakdown.ByPool}
	if s.Has(NodeView) {
		groupings = append(groupings, breakdown.ByZone, breakdown.ByInstanceType)
	}
	for _, key := range s.GroupLabels {
		groupings = append(groupings, breakdown.ByNodeLabel(key))
	}
	if s.Has(NodeView) {
		groupings = append(groupings, breakdown.Ungrouped)
	}
	return groupings
}

// Frame is what surrounds a page's own content.
type Frame struct {
	*Site
	// Address is nil in a saved report.
	Address *Address
	// Provenance is zero on the page of a bad address.
	breakdown.Provenance
	Now time.Time
}

// Saved reports whether this is a file, which has no server to link to.
func (f *Frame) Saved() bool { return f.Address == nil }

// Headline is the two parts of the sentence on an Outage.
func (f *Frame) Headline() []string {
	since, cause := text.DescribeOutage(f.Provenance, f.Now)
	return []string{since, cause}
}

// Link is an entry of the navigation, or of a switch.
type Link struct {
	Text, Href string
	Current    bool
}

// Navigation links to each view that is on.
func (f *Frame) Navigation() []Link {
	var links []Link
	for _, view := range []View{NodesView, NamespacesView, TeamsView, FitView} {
		if f.Has(view) {
			current := view == f.Address.View
			links = append(links, Link{Text: view.title(), Href: f.Address.linkTo(view), Current: current})
		}
	}
	return links
}

func (v View) title() string {
	if v == FitView {
		return "Will it fit?"
	}
	return capitalize(string(v))
}

func capitalize(words string) string {
	if words == "" || words[0] < 'a' || words[0] > 'z' {
		return words
	}
	return strings.ToUpper(words[:1]) + words[1:]
}

// Problem is a page that has only a message.
type Problem struct {
	*Frame
	Title, Cause string
	// Waiting says that the nodes or the pods are not known, which may pass by itself.
	Waiting bool
}

// Page is any of the pages.
type Page interface{ template() string }

func (*Problem) template() string { return "problem.html" }

// Write draws a page.
func Write(w io.Writer, page Page) error {
	return templates().ExecuteTemplate(w, page.template(), page)
}
