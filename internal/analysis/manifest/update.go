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

// update says how the controller replaces its pods.
func (c *controller) update() (*rollout.Update, error) {
	keepsCount := c.Spec.Replicas == nil
	switch {
	case c.isCustom:
		return c.customUpdate(), nil
	case c.is("Job", "CronJob"):
		return &rollout.Update{Type: rollout.Immutable}, nil
	case c.is("ReplicaSet", "ReplicationController"):
		return &rollout.Update{Type: rollout.OnDelete, KeepsCount: keepsCount}, nil
	}
	written, field, other := c.Spec.UpdateStrategy, "updateStrategy", rollout.OnDelete
	surge, unavailable := intstr.FromInt32(0), intstr.FromInt32(1)
	if c.is("Deployment") {
		written, field, other = c.Spec.Strategy, "strategy", rollout.Recreate
		surge, unavailable = intstr.FromString("25%"), intstr.FromString("25%")
	}
	var s strategy
	if len(written) > 0 {
		if err := json.Unmarshal(written, &s); err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
	}
	if s.Type != "" && s.Type != "RollingUpdate" && s.Type != other &&
		(s.Type != rollout.Recreate || c.is("DaemonSet")) {
		return nil, fmt.Errorf("%s.type: %q is neither RollingUpdate nor %s", field, s.Type, other)
	}
	u := &rollout.Update{
		Type: s.Type, Partition: s.RollingUpdate.Partition, Paused: c.Spec.Paused.Kind() == 't',
		MaxSurge:       *cmp.Or(s.RollingUpdate.MaxSurge, &surge),
		MaxUnavailable: *cmp.Or(s.RollingUpdate.MaxUnavailable, &unavailable),
		TemplateHash:   kube.TemplateHash(c.Spec.Template), KeepsCount: keepsCount,
	}
	more, surgeErr := intstr.GetScaledValueFromIntOrPercent(&u.MaxSurge, 100, true)
	fewer, unavailableErr := intstr.GetScaledValueFromIntOrPercent(&u.MaxUnavailable, 100, true)
	if err := errors.Join(surgeErr, unavailableErr); err != nil {
		return nil, fmt.Errorf("%s.rollingUpdate: %w", field, err)
	}
	if min(more, fewer) < 0 || more+fewer == 0 && s.Type != other {
		return nil, fmt.Errorf("%s.rollingUpdate: maxSurge and maxUnavailable cannot be negative, or both 0", field)
	}
	if c.is("DaemonSet") && u.IsRolling() && more > 0 && fewer > 0 {
		const format = "%s.rollingUpdate: a DaemonSet with maxSurge must set maxUnavailable to 0, and has %s"
		return nil, fmt.Errorf(format, field, u.MaxUnavailable.String())
	}
	return u, nil
}

// customStrategy has the strategies of Argo's Rollout and OpenShift's DeploymentConfig.
type customStrategy struct {
	Type          string         `json:"type"`
	RollingParams *customRolling `json:"rollingParams"`
	Canary        *customRolling `json:"canary"`
	BlueGreen     *struct{}      `json:"blueGreen"`
}

type customRolling struct {
	MaxSurge       *intstr.IntOrString `json:"maxSurge"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	// With TrafficRouting the old pods all stay while the canary grows.
	TrafficRouting *struct{} `json:"trafficRouting"`
}

// customUpdate takes the costliest strategy for a controller that we do not know, or whose strategy cannot be read.
func (c *controller) customUpdate() *rollout.Update {
	u := &rollout.Update{KeepsCount: c.Spec.Replicas == nil}
	var s customStrategy
	var rolling *customRolling
	switch isRead := len(c.Spec.Strategy) == 0 || json.Unmarshal(c.Spec.Strategy, &s) == nil; {
	case c.Kind == "StatefulSet": // such as OpenKruise's, whose pods have the same names
		u.MaxUnavailable = intstr.FromInt32(1)
	case isRead && c.Kind == "DeploymentConfig" && s.Type == rollout.Recreate:
		u.Type = rollout.Recreate
	case isRead && c.Kind == "DeploymentConfig" && (s.Type == "" || s.Type == "Rolling"):
		rolling = cmp.Or(s.RollingParams, &customRolling{})
	case isRead && c.Kind == "Rollout" && s.Canary != nil && s.Canary.TrafficRouting == nil:
		rolling = s.Canary
	default:
		u.Type, u.IsGuessed = rollout.SideBySide, !isRead || c.Kind != "Rollout" || s.BlueGreen == nil
	}
	if rolling != nil {
		quarter := intstr.FromString("25%")
		u.MaxSurge, u.MaxUnavailable = *cmp.Or(rolling.MaxSurge, &quarter), *cmp.Or(rolling.MaxUnavailable, &quarter)
	}
	return u
}
