package scheduler

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The reason and causes of the scheduler's NodeDeclaredFeatures.
const (
	NodeFeature Reason = "node_feature"

	LacksFeature     finding.Cause = "lacks_feature"
	FeaturesNotKnown finding.Cause = "features_not_known"
)

// declaredFeaturesSince is the minor version from which the filter is on by default.
const declaredFeaturesSince = 36

// featureFilter keeps a pod off the nodes whose kubelets do not declare a feature that its spec needs.
type featureFilter struct {
	stateless
	*Cycle
}

func newFeatureFilter(c *Cycle) Filter {
	needed := c.pod.constraints.Features
	if len(needed) == 0 {
		return nil
	}
	// Where no node declares any, the scheduler may still be new enough to ask, or the API server too old for the pod.
	if !c.snapshot.View.Holds(kube.AdmissionFields) || !slices.ContainsFunc(c.snapshot.viewNodes, declaresFeatures) {
		c.leaveOut(FeaturesNotKnown.With(needed[0]))
		return nil
	}
	return featureFilter{Cycle: c}
}

func declaresFeatures(node Node) bool {
	if len(node.DeclaredFeatures) > 0 {
		return true
	}
	parsed, err := version.ParseGeneric(node.KubeletVersion)
	return err == nil && !node.Virtual && parsed.Minor() >= declaredFeaturesSince
}

// lacked is empty if the node has all that the pod needs.
func (f featureFilter) lacked(node int) string {
	for _, name := range f.pod.constraints.Features {
		if !slices.Contains(f.snapshot.Nodes[node].DeclaredFeatures, name) {
			return name
		}
	}
	return ""
}

func (f featureFilter) room(node int, _ int64) (int64, Status) {
	if f.lacked(node) != "" {
		return 0, Status{NodeFeature, OfNode}
	}
	return math.MaxInt64, Status{}
}

func (f featureFilter) explain(node int) []Failure {
	return failure(NodeFeature, OfNode, LacksFeature.With(f.lacked(node)))
}
