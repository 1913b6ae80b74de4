package reservation_test

import (
	"errors"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type values = map[string]string

func settings(t *testing.T, config reservation.KubeletConfig) *reservation.KubeletSettings {
	t.Helper()
	parsed, err := reservation.ParseKubeletConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func wantFieldError(t *testing.T, err error, field string) {
	t.Helper()
	if got, ok := errors.AsType[*reservation.FieldError](err); !ok || got.Field != field {
		t.Errorf("got %v, want an error in %s", err, field)
	}
}

func TestTheKubeletOutranksThePolicy(t *testing.T) {
	node := nodeCase{version: "v1.33.0", cores: 16, memoryMi: 8192, pods: 30, heldCPU: 4000, heldMi: 2000}.node("aks")
	node.HugePagesBytes = 512 * mi
	node.Capacity.StorageBytes, node.Allocatable.StorageBytes = 129886128*ki, 119703055367 // a real node's
	e := reservation.Explain(node, reservation.Options{Kubelet: settings(t, reservation.KubeletConfig{
		KubeReserved:       values{"cpu": "100m", "memory": "300Mi", "pid": "1000"},
		SystemReserved:     values{"cpu": "1", "memory": "150Mi"},
		EvictionHard:       values{"memory.available": "12.5%", "nodefs.available": "10%", "imagefs.available": "15%"},
		ReservedSystemCPUs: "8,0-2,1",
	})})
	want := reservation.Explanation{
		Provider: "aks",
		Policy:   "aks",
		Rule:     "from 1.29",
		Source:   reservation.SourceKubelet,
		State:    reservation.StateCustom,
		CPU:      reservation.Account{System: 4000, Expected: 260, ExpectedKnown: true, Exact: true},
		Memory: reservation.Account{
			Kube:          300 * mi,
			System:        150 * mi,
			Eviction:      gi,
			HugePages:     512 * mi,
			Unexplained:   14 * mi,
			Expected:      (650 + 100 + 512) * mi,
			ExpectedKnown: true,
			Exact:         true,
		},
		Storage: reservation.Account{Eviction: 13300339705, Expected: 13300339705, ExpectedKnown: true, Exact: true},
	}
	if e != want {
		t.Errorf("got  %+v\nwant %+v", e, want)
	}
}

func TestMemoryThresholds(t *testing.T) {
	node := nodeCase{cores: 1, memoryMi: 8192}.node("")
	for text, want := range map[string]int64{
		"": 0, "0%": 0, "100%": 0, "50%": 4 * gi, "1.1Gi": 1181116006, "1e6": 1_000_000,
	} {
		kubelet := settings(t, reservation.KubeletConfig{EvictionHard: values{"memory.available": text}})
		got := reservation.Explain(node, reservation.Options{Kubelet: kubelet}).Memory
		if got != (reservation.Account{Eviction: want, Unexplained: -want, Exact: true}) {
			t.Errorf("%q: got %+v, want %d", text, got, want)
		}
	}
}

func TestBadKubeletConfig(t *testing.T) {
	for _, text := range []string{"lots", "Gi", "-1Mi", "1e999999999", "1e30", "8Ei", "101%", "-1%", "NaN%", "%"} {
		_, err := reservation.ParseKubeletConfig(
			reservation.KubeletConfig{EvictionHard: values{"nodefs.available": text}},
		)
		wantFieldError(t, err, "evictionHard.nodefs.available")
	}
	for _, text := range []string{"a", "3-1", "-1", "1,,2", "0-99999999999", "1--2"} {
		_, err := reservation.ParseKubeletConfig(reservation.KubeletConfig{ReservedSystemCPUs: text})
		wantFieldError(t, err, "reservedSystemCPUs")
	}
}
