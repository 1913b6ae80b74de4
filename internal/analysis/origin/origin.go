// Package origin says what an answer is about, if that is not a live cluster. Every result embeds it.
package origin

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Origin is zero for a live cluster. Its JSON form is part of every answer.
type Origin struct {
	// Example marks the example cluster.
	Example bool `json:"example,omitempty"`
	// TakenAt is when a file was taken, or zero if nothing in it tells.
	TakenAt time.Time `json:"takenAt,omitzero"`
	// TakenAtIsEstimate says that the file records no such time, so TakenAt comes from its objects.
	TakenAtIsEstimate bool `json:"takenAtIsEstimate,omitempty"`
	// IsPlainDump marks a file that does not say which kinds were read.
	IsPlainDump bool `json:"-"`
}

// Of is the origin of a view. The example cluster has no age, because its clock is made up.
func Of(view *state.View) Origin {
	from := Origin{Example: view.Example, IsPlainDump: view.IsPlainDump}
	if !view.Example && view.FromFile && !view.TakenAt.IsZero() {
		from.TakenAt, from.TakenAtIsEstimate = view.TakenAt.UTC().Truncate(time.Second), view.TakenAtIsEstimate
	}
	return from
}
