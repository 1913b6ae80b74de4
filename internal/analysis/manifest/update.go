package manifest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// strategy is a Deployment's strategy, or the updateStrategy of a StatefulSet or DaemonSet.
type strategy struct {
	Type          string `json:"type"`
	RollingUpdate struct {
		MaxSurge       *intstr.IntOrString `json:"maxSurge"`
		MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
		Partition      int64               `json:"partition"`
	} `json:"rollingUpdate"`
}

// update says how the controller replaces its pods. It is nil for a kind that does not.
func (c *controller) update() (*rollout.Update, error) {
	if !c.is("Deployment", "StatefulSet", "DaemonSet") {
		return nil, nil
	}
	written, field, other := c.Spec.UpdateStrategy, "updateStrategy", "OnDelete"
	surge, unavailable := intstr.FromInt32(0), intstr.FromInt32(1)
	if c.is("Deployment") {
		written, field, other = c.Spec.Strategy, "strategy", "Recreate"
		surge, unavailable = intstr.FromString("25%"), intstr.FromString("25%")
	}
	var s strategy
	if len(written) > 0 {
		if err := json.Unmarshal(written, &s); err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
	}
	if s.Type != "" && s.Type != "RollingUpdate" && s.Type != other && (s.Type != "Recreate" || c.is("DaemonSet")) {
		return nil, fmt.Errorf("%s.type: %q is neither RollingUpdate nor %s", field, s.Type, other)
	}
	u := &rollout.Update{
		Type: s.Type, Partition: s.RollingUpdate.Partition, Paused: c.Spec.Paused.Kind() == 't',
		MaxSurge:       *cmp.Or(s.RollingUpdate.MaxSurge, &surge),
		MaxUnavailable: *cmp.Or(s.RollingUpdate.MaxUnavailable, &unavailable),
		TemplateHash:   kube.TemplateHash(c.Spec.Template), KeepsCount: c.Spec.Replicas == nil,
	}
	more, surgeErr := intstr.GetScaledValueFromIntOrPercent(&u.MaxSurge, 100, true)
	fewer, unavailableErr := intstr.GetScaledValueFromIntOrPercent(&u.MaxUnavailable, 100, true)
	if err := errors.Join(surgeErr, unavailableErr); err != nil {
		return nil, fmt.Errorf("%s.rollingUpdate: %w", field, err)
	}
	if min(more, fewer) < 0 || more+fewer == 0 && s.Type != other {
		return nil, fmt.Errorf("%s.rollingUpdate: maxSurge and maxUnavailable cannot be negative, or both 0", field)
	}
	return u, nil
}
