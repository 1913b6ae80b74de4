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
}

// Of is the origin of a view. The example cluster has no age, because its clock is made up.
func Of(view *state.View) Origin {
	if view.Example || !view.FromFile || view.TakenAt.IsZero() {
		return Origin{Example: view.Example}
	}
	return Origin{TakenAt: view.TakenAt.UTC().Truncate(time.Second), TakenAtIsEstimate: view.TakenAtIsEstimate}
}
