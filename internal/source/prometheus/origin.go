package prometheus

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// Workloads have the same names in many clusters, and no label is sure to name the cluster. So every label is tried
// but those that are known to vary within one.
var (
	clusterLabel = regexp.MustCompile(`(?i)cluster[_.]?(name|id|uid)?$`)
	// innerLabel matches the labels of a container, a node or a scrape. A node's own label has a domain in its name.
	innerLabel = regexp.MustCompile(`(?i)^(__name__|id|name|uid|service|endpoint|metrics_path|agentpool)$|` +
		`(^|[_.])(namespace|pod|container|image|node|nodename|nodepool|host|hostname|instance|ip|address|port|` +
		`replica|shard|version|io|sh|com|k8s[_.]aws)([_.]|$)`)
)

func mayNameCluster(label model.LabelName) bool {
	return clusterLabel.MatchString(string(label)) || !innerLabel.MatchString(string(label))
}

// origin is what shows whose history was read.
type origin struct {
	// scrapes has each set of labels in the history, less most of those that vary within a cluster.
	scrapes   []model.Metric
	sightings []sighting
}

// sighting is a series that bears the name of one of this cluster's pods.
type sighting struct {
	pod    history.Pod
	labels model.Metric
	// memory is its mean working set.
	memory float64
}

func (o *origin) add(other origin) {
	o.scrapes, o.sightings = append(o.scrapes, other.scrapes...), append(o.sightings, other.sightings...)
}

// hasGeneratedName reports whether a pod was seen that no other cluster has.
func (o *origin) hasGeneratedName() bool {
	return slices.ContainsFunc(o.sightings, func(s sighting) bool { return s.pod.IsGenerated })
}

var errOtherCluster = errors.New("it has none of this cluster's pods, so it seems to be another cluster's. " +
	"Check --prometheus.url, --prometheus.tenant and --prometheus.matcher; " +
	"if all the pods have just started, try again in some minutes")

// checkFixedNames judges a history in which no generated name was seen. A name such as db-0 proves nothing alone. It
// must be on its own node or, if series name no node, be all that the cluster has to show.
func (o *origin) checkFixedNames(hasWitnesses bool) error {
	for _, s := range o.sightings {
		isOnItsNode := slices.Contains(slices.Collect(maps.Values(s.labels)), model.LabelValue(s.pod.Node))
		if isOnItsNode || !hasWitnesses && s.labels["node"]+s.labels["kubernetes_io_hostname"] == "" {
			return nil
		}
	}
	return errOtherCluster
}

// checkOneCluster fails if some label divides the history into parts that share no container.
func (o *origin) checkOneCluster() error {
	all, labels := slices.Clone(o.scrapes), map[model.LabelName]bool{}
	for _, s := range o.sightings {
		all = append(all, s.labels)
	}
	for _, metric := range all {
		for label := range metric {
			labels[label] = true
		}
	}
	// Of several labels that divide it, the one that is named for a cluster makes the best advice.
	var named, others []model.LabelName
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if clusterLabel.MatchString(string(label)) {
			named = append(named, label)
		} else if mayNameCluster(label) {
			others = append(others, label)
		}
	}
	for _, label := range append(named, others...) {
		values := valueSet{}
		for _, metric := range all {
			values[metric[label]] = true
		}
		if innerLabel.MatchString(string(label)) {
			delete(values, "") // some nodes have no such label
		}
		if len(values) > 1 && !o.variesWithin(label) && !o.joins(label, values) {
			return o.severalClusters(label, values)
		}
	}
	return nil
}

type valueSet map[model.LabelValue]bool

// variesWithin reports whether two pods that are surely this cluster's have no value of the label in common.
func (o *origin) variesWithin(label model.LabelName) bool {
	byPod := map[history.Pod][]string{}
	for _, s := range o.sightings {
		if s.pod.IsGenerated {
			byPod[s.pod] = append(byPod[s.pod], string(s.labels[label]))
		}
	}
	distinct := map[string][]string{}
	for _, values := range byPod {
		slices.Sort(values)
		values = slices.Compact(values)
		distinct[strings.Join(values, "\n")] = values
	}
	for _, a := range distinct {
		for _, b := range distinct {
			if !slices.ContainsFunc(a, func(value string) bool { return slices.Contains(b, value) }) {
				return true
			}
		}
	}
	return false
}

// joins reports whether containers that were seen under two values link all of the values, as with two scrape jobs.
func (o *origin) joins(label model.LabelName, values valueSet) bool {
	byPod := map[history.Pod][]sighting{}
	for _, s := range o.sightings {
		byPod[s.pod] = append(byPod[s.pod], s)
	}
	namesCluster, hasGenerated := clusterLabel.MatchString(string(label)), o.hasGeneratedName()
	isSame := func(a, b sighting) bool {
		isAlike := a.labels["container"] == b.labels["container"] &&
			min(a.memory, b.memory) >= 0.75*max(a.memory, b.memory)
		if a.labels["id"] != "" && b.labels["id"] != "" {
			// A cgroup's path holds the pod's UID and the container's ID.
			return a.labels["id"] == b.labels["id"] && (isAlike || !namesCluster)
		}
		return isAlike && !namesCluster && (a.pod.IsGenerated || !hasGenerated)
	}
	links := map[[2]model.LabelValue]bool{}
	for _, series := range byPod {
		for _, a := range series {
			for _, b := range series {
				if a.labels[label] != b.labels[label] && isSame(a, b) {
					links[[2]model.LabelValue{a.labels[label], b.labels[label]}] = true
				}
			}
		}
	}
	unreached := maps.Clone(values)
	reached := []model.LabelValue{slices.Min(slices.Collect(maps.Keys(values)))}
	delete(unreached, reached[0])
	for i := 0; i < len(reached); i++ {
		for link := range links {
			if link[0] == reached[i] && unreached[link[1]] {
				delete(unreached, link[1])
				reached = append(reached, link[1])
			}
		}
	}
	return len(unreached) == 0
}

func (o *origin) severalClusters(label model.LabelName, values valueSet) error {
	const mostShown = 5
	var shown []string
	for _, value := range slices.Sorted(maps.Keys(values))[:min(len(values), mostShown)] {
		shown = append(shown, fmt.Sprintf("%.80q", value))
	}
	if len(values) > mostShown {
		shown = append(shown, fmt.Sprintf("and %d more", len(values)-mostShown))
	}
	own := valueSet{}
	for _, s := range o.sightings {
		if s.pod.IsGenerated {
			own[s.labels[label]] = true
		}
	}
	choice := Matcher{string(label), "=", "VALUE"}
	if len(own) == 1 {
		choice.Value = string(slices.Collect(maps.Keys(own))[0])
	}
	return fmt.Errorf("it comes from more than one cluster, for its label %.80s has the values %s. "+
		"Choose this cluster's with --prometheus.matcher '%.200s'", label, strings.Join(shown, ", "), choice)
}
