package kubelet

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func FuzzConfigz(f *testing.F) {
	f.Add([]byte(`{"kubeletconfig":{"kubeReserved":{"cpu":"70m","memory":"1Gi"},"reservedSystemCPUs":"0-1,8"}}`))
	f.Add([]byte(`{"kubeletconfig":{"evictionHard":{"memory.available":"100Mi","nodefs.available":"10%"}}}`))
	f.Add([]byte(`{"kubeletconfig":null}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		object, err := decodeConfigz(body)
		if err != nil {
			return
		}
		if _, err = reservation.ParseKubeletConfig(object.(*kube.KubeletConfigz).Config); err != nil {
			t.Errorf("settings that the state would refuse were let through: %v", err)
		}
	})
}
