package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// checkIsNoOtherThing is for a node's name that is really that of a zone, a pool or a pod. Its error has the command
// that was meant. forZone and forPool are the arguments for those.
func checkIsNoOtherThing(view *state.View, name, forZone, forPool string) error {
	const format = "%s is a %s, and not a node; try: %s"
	books := view.Books
	switch {
	case books.Node(name) != nil || name == "":
		return nil
	case slices.ContainsFunc(books.Nodes, func(node *ledger.NodeBooks) bool { return node.Zone == name }):
		return fmt.Errorf(format, name, "zone", forZone)
	case slices.ContainsFunc(books.Pools, func(pool *ledger.PoolBooks) bool { return pool.Name == name }):
		return fmt.Errorf(format, name, "pool", forPool)
	}
	wanted := strings.TrimPrefix(name, "pod/")
	for _, node := range slices.Sorted(maps.Keys(view.Pods)) {
		for _, pod := range view.Pods[node] {
			id := pod.Namespace + "/" + pod.Name
			if pod.Name != wanted && id != wanted {
				continue
			}
			if node == "" {
				return fmt.Errorf(format, id, "pod that waits", "fit --pod "+id)
			}
			return fmt.Errorf(format, id, "pod on "+node, "explain "+node)
		}
	}
	return nil
}
