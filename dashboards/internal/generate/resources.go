package main

import (
	"fmt"
	"strings"
)

// resource is one with columns or panels of its own.
type resource struct {
	title, matcher string
	unit           unit
}

var (
	cpu     = resource{"CPU", is("resource", "cpu"), cores}
	memory  = resource{"Memory", is("resource", "memory"), binaryBytes}
	slots   = resource{"Pod slots", is("resource", "pods"), number}
	storage = resource{"Storage", is("resource", "ephemeral-storage"), binaryBytes}
)

const (
	cpuOrMemory    = `resource=~"cpu|memory"`
	mainResources  = `resource=~"cpu|memory|pods"`
	otherResources = `resource!~"cpu|memory|pods"`
)

// inSentence is the title after other words.
func (r resource) inSentence() string { return strings.Replace(r.title, "Memory", "memory", 1) }

// poolSize is each pool's allocatable or capacity, whichever is the chosen basis.
func poolSize(r resource) string {
	return fmt.Sprintf("(%s and on () %s or %s)", poolSeries("allocatable", r.matcher).by("pool"),
		poolSeries("requested_ratio", onBasis, ofAllocatable).by(""), poolSeries("capacity", r.matcher).by("pool"))
}

// measure is an amount that is compared with the size of a node.
type measure struct {
	name, title, about string
	scale              scale
}

var (
	requested = measure{
		"requested", "requested", "Requested is what pods have asked for, and all that the scheduler goes by.",
		requestedScale,
	}
	usage = measure{
		"usage", "usage",
		"Usage is what kubectl top shows, for the nodes that reported. " +
			"It includes the system, so it can pass 100% of allocatable.",
		usageScale,
	}
	limit = measure{
		"limit", "limits",
		"Limits are what pods may use at most. Over 100% is allowed, and a pod with no limit adds nothing.",
		limitScale,
	}
)

func measures() []measure { return []measure{requested, usage, limit} }

func (m measure) of(r resource) string { return r.title + " " + m.title }

// emptyBecause picks the words for an empty panel: only usage needs metrics-server.
func (m measure) emptyBecause(ofUsage, otherwise string) string {
	if m.name == usage.name {
		return ofUsage
	}
	return otherwise
}

// shareBars draws each measure of a resource as a share of the chosen basis.
func shareBars(r resource, whose string, ratio func(measure) string) bars {
	b := bars{caption{r.title + ", of $basis", whose, "unknown"}, percent, nil}
	for _, m := range measures() {
		b.about += " " + m.about
		b.bars = append(b.bars, bar{m.scale, curve{m.title, orUnknown(ratio(m), ratio(requested))}})
	}
	return b
}

// shareColumn is a bar of a measure of a resource, read from a pool's or a node's ratio.
func shareColumn(m measure, r resource, ratio func(measure, resource) string) column {
	c := column{title: m.of(r), query: ratio(m, r), unit: percent, scale: m.scale, bar: true}
	if m.name == limit.name {
		// Limits are often far over 100%, where a bar tells nothing.
		c.bar, c.scale = false, from(over100, notable)
		c.width = 112
	}
	if r == slots {
		c.title = r.title
	}
	if m.name == usage.name {
		c.query, c.blank = orUnknown(c.query, ratio(requested, r)), "unknown"
	}
	return c
}
