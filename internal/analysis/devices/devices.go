// Package devices counts the devices that drivers publish in ResourceSlices, and those that claims hold.
package devices

import (
	"cmp"
	"maps"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Owner says whose devices are counted. Node and Pool are empty for those that are not one node's own.
type Owner struct{ Node, Pool, Driver string }

// Total is the devices of one driver. Each that is published counts, even if several are parts of one card.
type Total struct {
	Owner
	Devices int64
	// Allocated is unknown unless the ResourceClaims were read.
	Allocated amount.Optional
}

// ByNode has a total for each node and driver, in order of name.
func ByNode(view *state.View) []Total { return count(view, true) }

// ByPool has a total for each node pool and driver, in order of name.
func ByPool(view *state.View) []Total { return count(view, false) }

func count(view *state.View, byNode bool) []Total {
	published, _ := state.Objects[*resourcev1.ResourceSlice](view)
	if len(published) == 0 {
		return nil
	}
	poolOf := map[string]string{"": ""}
	for _, node := range view.Books.Nodes {
		poolOf[node.Name] = node.Pool
	}
	held, isKnown := heldDevices(view)
	totals := map[Owner]Total{}
	for _, slice := range newest(published) {
		spec := &slice.Spec
		for i := range spec.Devices {
			node := cmp.Or(ptr.Deref(spec.NodeName, ""), ptr.Deref(spec.Devices[i].NodeName, ""))
			pool, isShown := poolOf[node]
			if !isShown {
				continue
			}
			owner := Owner{Pool: pool, Driver: spec.Driver}
			if byNode {
				owner.Node = node
			}
			total := totals[owner]
			total.Owner, total.Allocated.Known = owner, isKnown
			total.Devices++
			if held[kube.DeviceID{Driver: spec.Driver, Pool: spec.Pool.Name, Name: spec.Devices[i].Name}] {
				total.Allocated.Value++
			}
			totals[owner] = total
		}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b Total) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Driver, b.Driver))
	})
}

// newest drops the slices that a later generation of their pool has replaced.
func newest(all []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	type pool struct{ driver, name string }
	generations := map[pool]int64{}
	for _, slice := range all {
		key := pool{slice.Spec.Driver, slice.Spec.Pool.Name}
		generations[key] = max(generations[key], slice.Spec.Pool.Generation)
	}
	return slices.DeleteFunc(all, func(slice *resourcev1.ResourceSlice) bool {
		return slice.Spec.Pool.Generation < generations[pool{slice.Spec.Driver, slice.Spec.Pool.Name}]
	})
}

func heldDevices(view *state.View) (held map[kube.DeviceID]bool, isKnown bool) {
	claims, coverage := state.Objects[*resourcev1.ResourceClaim](view)
	held = map[kube.DeviceID]bool{}
	for _, claim := range claims {
		for _, device := range kube.HeldDevices(claim.Status.Allocation) {
			held[device] = true
		}
	}
	return held, coverage.HasObjects()
}
