package placement

import "github.com/capacity-exporter/capacity-exporter/internal/kube"

// volumeState is what a world knows of volumes beyond its view.
type volumeState struct{}

func (s volumeState) clone() volumeState { return s }

func (*World) releaseVolumes(*kube.PodFacts) {}

func newVolumeRule(p *Placer) rule {
	for i := range p.pod.Object.Spec.Volumes {
		if volume := &p.pod.Object.Spec.Volumes[i]; kube.IsPersistent(volume) {
			p.leaveOut("persistent volume " + volume.Name)
		}
	}
	return nil
}
