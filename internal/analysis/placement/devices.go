package placement

import "github.com/capacity-exporter/capacity-exporter/internal/kube"

// deviceState is what a world knows of devices beyond its view.
type deviceState struct{}

func (s deviceState) clone() deviceState { return s }

func (*World) releaseDevices(*kube.PodFacts) {}

func newDeviceRule(p *Placer) rule {
	for _, claim := range p.pod.Object.Spec.ResourceClaims {
		p.leaveOut("resource claim " + claim.Name)
	}
	return nil
}
