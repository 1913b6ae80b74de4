// Package history says what is asked of a store of past usage, and what it answers. It lets the sources of history
// and the analysis that uses it meet without importing each other.
package history

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// CPUQuantile is the share of the time in which the busiest replica stayed at or under Container.CPU.
const CPUQuantile = 0.9

// Workload is an owner of pods whose history is wanted.
type Workload struct {
	Namespace string
	kube.Owner
	// Pods names the pods that it has now. Those that are gone are recognised by their names.
	Pods []string
	// Containers is how many those pods have in all, which says how heavy it is to ask about them.
	Containers int
}

// RunsToCompletion reports whether the pods are meant to end, so that there are gaps between them.
func (w Workload) RunsToCompletion() bool { return w.Kind == "CronJob" || w.Kind == "Job" }

// History is what was found of one workload.
type History struct {
	// Containers is by name, and empty if nothing was found.
	Containers map[string]Container
	// Err says why the history could not be read whole. There are then no Containers.
	Err error
}

// Container is what the containers of one name used, in all of a workload's pods.
type Container struct {
	// CPU is the CPUQuantile of the busiest replica, in cores. Memory is the highest working set of any, in bytes.
	CPU, Memory Usage
	// OOMKilled says that a kill was recorded. Not every kill is.
	OOMKilled bool
}

// Usage is a level of use, with how much history it rests on.
type Usage struct {
	Level float64
	// Covered is how long any replica was measured or, if pods run to completion, from the first run to the last.
	// It is zero if nothing was found.
	Covered time.Duration
}
