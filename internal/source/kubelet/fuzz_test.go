package kubelet

import (
	"errors"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func FuzzConfigz(f *testing.F) {
	f.Add([]byte(`{"kubeletconfig":{"kubeReserved":{"cpu":"70m","memory":"1Gi"},"reservedSystemCPUs":"0-1,8"}}`))
	f.Add([]byte(`{"kubeletconfig":{"evictionHard":{"memory.available":"100Mi","nodefs.available":"10%"}}}`))
	f.Add([]byte(`{"kubeletconfig":null}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		config, err := decode(body)
		if err != nil {
			return
		}
		_, err = reservation.ParseKubeletConfig(*config)
		if _, namesField := errors.AsType[*reservation.FieldError](err); err != nil && !namesField {
			t.Errorf("the error names no field: %v", err)
		}
	})
}
