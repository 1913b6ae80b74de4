package reservation_test

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func TestDetection(t *testing.T) {
	for version, want := range map[string]reservation.Provider{
		"v1.29.6-gke.1038001": "gke", "v1.34.2-eks-ecaa3a6": "eks", "v1.20.11-aliyun.1": "ack",
		"v1.33.1+k3s1": "k3s", "v1.33.1+rke2r1": "", "v1.33.1": "", "": "",
	} {
		got := reservation.Explain(reservation.Node{KubeletVersion: version}, reservation.Options{}).Provider
		if got != want {
			t.Errorf("%q: got %q, want %q", version, got, want)
		}
	}
	for want, labels := range marks {
		got := reservation.Explain(reservation.Node{Labels: labels}, reservation.Options{}).Provider
		if string(got) != want {
			t.Errorf("%v: got %q, want %q", labels, got, want)
		}
	}
}

func TestAnOverrideHoldsANodeToThatPolicy(t *testing.T) {
	node := nodeCase{version: "v1.33.1", cores: 2, memoryMi: 2000, pods: 110, heldCPU: 100, heldMi: 356}.node("gke")
	e := reservation.Explain(node, reservation.Options{Provider: "kubeadm"})
	if e.Provider != "kubeadm" || e.State != reservation.StateCustom || e.Memory.Unexplained != 256*mi {
		t.Errorf("got %+v", e)
	}
}
