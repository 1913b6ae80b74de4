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

const otherResources = `resource!~"cpu|memory|pods"`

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
	requested = measure{"requested", "requested", "What pods have asked for. The scheduler places pods by this alone.", requestedScale}
	limit     = measure{"limit", "limits", "What pods may use at most. Over 100% is overcommitted, which is allowed. A pod with no limit adds nothing.", overScale}
	usage     = measure{"usage", "usage", "What kubectl top shows, for the nodes that reported. It includes the system, so it can pass 100% of allocatable.", overScale}
)

func measures() []measure { return []measure{requested, limit, usage} }

func (m measure) of(r resource) string { return r.title + " " + m.title }

// emptyBecause picks the words for an empty panel: only usage needs metrics-server.
func (m measure) emptyBecause(ofUsage, otherwise string) string {
	if m.name == usage.name {
		return ofUsage
	}
	return otherwise
}
