// Package figures carries what one scrape reads from package app to package collector. It passes
// through other modules' hands on the way, sealed, so that its fields are free to change.
package figures

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Scrape is all that one scrape reads. Its zero value means "not synced yet".
type Scrape struct {
	Books   *ledger.Books
	Sources []state.SourceStatus
	// Example marks the example cluster.
	Example bool

	// Packings has one for each pool, once the pods are known.
	Packings []ledger.Packing
	// Groups and Teams are empty unless their labels are set.
	Groups []ledger.Group
	Teams  []ledger.Holding
	// Losses is the result of the last round of simulations.
	Losses []disruption.Loss

	// Headroom holds the resource pools, and the count of each class.
	Headroom fit.Headroom
	// Devices is empty unless ResourceSlices are read.
	Devices []devices.Total
	// Idle is nil unless idle workloads are reported.
	Idle *idle.Report
	// Prices is nil without any, and then there is no series about money.
	Prices *ledger.Prices
	// Reload is the state of the configuration file, if one is watched.
	Reload *config.ReloadStatus
}

// Sealed is a Scrape that no other module can look into.
type Sealed struct{ scrape Scrape }

// Seal hides the figures.
func (s Scrape) Seal() Sealed { return Sealed{s} }

// Open returns the figures.
func (s Sealed) Open() Scrape { return s.scrape }
