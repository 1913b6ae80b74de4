// Package history says what is asked of a store of past usage, and what it answers. It lets the sources of history
// and the analysis that uses it meet without importing each other.
package history

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// CPUQuantile is the share of the time in which the busiest replica stayed at or under Container.CPU.
const CPUQuantile = 0.9

// Request asks what some workloads of one cluster used, in the Window that ends at the present.
type Request struct {
	Workloads []Workload
	Window    time.Duration
	// Witnesses is some of the cluster's pods with generated names, whichever workloads are asked about. They were
	// running at SeenAt, which may be zero. A store that has them has this cluster's history.
	Witnesses []Pod
	SeenAt    time.Time
}

// Pod is one that has a node.
type Pod struct {
	Namespace, Name, Node string
	// IsGenerated says that the name has a random part, so that no other cluster has it.
	IsGenerated bool
}

// Workload is an owner of pods whose history is wanted.
type Workload struct {
	Namespace string
	kube.Owner
	// Pods names the pods that it has now. Those that are gone are recognised by their names.
	Pods []string
	// Containers is how many those pods have in all, which says how heavy it is to ask about them.
	Containers int
	// Known is a few of those pods, by which this cluster's series are told from another's.
	Known []Pod
	// NeedsCPUPeak asks for Container.CPUPeak, which takes more work.
	NeedsCPUPeak bool
}

// RunsToCompletion reports whether the pods are meant to end, so that there are gaps between them.
func (w Workload) RunsToCompletion() bool { return w.Kind == "CronJob" || w.Kind == "Job" }

// History is what was found of one workload.
type History struct {
	// Containers is by name, and empty if nothing was found.
	Containers map[string]Container
	// PodMemory is the highest working set of any pod's own cgroup, in bytes, or 0 if that was not measured.
	PodMemory float64
	// Err says why the history could not be read whole. There are then no Containers.
	Err error
}

// Container is what the containers of one name used, in all of a workload's pods.
type Container struct {
	// CPU is the CPUQuantile of the busiest replica, in cores. Memory is the highest working set of any, in bytes.
	CPU, Memory Usage
	// CPUPeak is the highest rate of any replica, in cores, if the workload needs it.
	CPUPeak float64
	// OOMKilled says that a kill was recorded. Not every kill is.
	OOMKilled bool
	// Restarted says that it started again within a pod, and that nothing shows that it ended by itself.
	Restarted bool
}

// Usage is a level of use, with how much history it rests on.
type Usage struct {
	Level float64
	// Covered is how long any replica was measured or, if pods run to completion, from the first run to the last.
	// It is zero if nothing was found.
	Covered time.Duration
}
