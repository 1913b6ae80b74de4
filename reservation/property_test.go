package reservation_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestThePartsSumToReservedWhateverTheNode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	figure := func() int64 {
		return pick(
			random,
			0,
			1,
			-1,
			math.MinInt64,
			math.MaxInt64,
			math.MaxInt64-1,
			random.Int64(),
			random.Int64N(64*gi),
			random.Int64N(gi<<16),
			random.Int64N(64000),
		)
	}
	amounts := func() reservation.Amounts {
		return reservation.Amounts{CPUMillis: figure(), MemoryBytes: figure(), StorageBytes: figure()}
	}
	huge := values{"cpu": "9e15", "memory": "7Ei", "ephemeral-storage": "7Ei"}
	kubelet := settings(
		t,
		reservation.KubeletConfig{
			KubeReserved:   huge,
			SystemReserved: huge,
			EvictionHard:   values{"memory.available": "99.9999999%"},
		},
	)
	everything := reservation.FormulaSpec{Fixed: "1Pi", PerPod: "1Pi", Tiers: tierSpecs{{Percent: 100}}}
	reserved := reservation.ReservedSpec{CPU: everything, Memory: everything, EphemeralStorage: everything}
	policy, err := reservation.NewPolicy(reservation.PolicySpec{Kube: reserved, System: reserved})
	if err != nil {
		t.Fatal(err)
	}

	for range 20_000 {
		node := reservation.Node{
			KubeletVersion: pick(
				random,
				"",
				"nonsense",
				fmt.Sprint("v1.", random.IntN(40)),
			),
			OS:             pick(random, "linux", "linux", "windows"),
			Capacity:       amounts(),
			Allocatable:    amounts(),
			Pods:           figure(),
			HugePagesBytes: figure(),
		}
		e := reservation.Explain(node, reservation.Options{
			Provider: pick(random, append(reservation.Providers(), "")...),
			Policy:   pick(random, nil, nil, nil, policy),
			Kubelet:  pick(random, nil, nil, nil, kubelet),
		})
		check := func(a reservation.Account, capacity, allocatable int64) {
			total := big.NewInt(a.Unexplained)
			for _, part := range []int64{a.Kube, a.System, a.Eviction, a.HugePages} {
				total.Add(total, big.NewInt(part))
			}
			capacity, allocatable = max(capacity, 0), max(allocatable, 0)
			if total.Cmp(big.NewInt(capacity-allocatable)) != 0 ||
				min(a.Kube, a.System, a.Eviction, a.HugePages, a.Expected) < 0 ||
				a.Expected > capacity {
				t.Fatalf("%+v\ngives %+v", node, e)
			}
		}
		check(e.CPU, node.Capacity.CPUMillis, node.Allocatable.CPUMillis)
		check(e.Memory, node.Capacity.MemoryBytes, node.Allocatable.MemoryBytes)
		check(e.Storage, node.Capacity.StorageBytes, node.Allocatable.StorageBytes)
	}
}

func TestANodeBuiltFromAPredictionMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		provider, version := pick(random, reservation.Providers()...), fmt.Sprint("v1.", 20+random.IntN(20))
		machine := reservation.Machine{
			CPUMillis:   (1 + random.Int64N(448)) * 1000,
			MemoryBytes: pick(random, (8+random.Int64N(57))*256*mi, (2+random.Int64N(2047))*gi),
			MaxPods:     8 + random.Int64N(250),
			ENIPods:     pick[int64](random, 0, 17, 29, 58),
		}
		if random.IntN(4) > 0 {
			machine.ReportedMemoryBytes = (machine.MemoryBytes - random.Int64N(machine.MemoryBytes/30+100*mi)) / ki * ki
		}
		p, err := reservation.Predict(provider, version, machine)
		if err != nil {
			t.Fatal(err)
		}
		e := reservation.Explain(
			reservation.Node{
				KubeletVersion: version,
				Capacity:       p.Capacity,
				Allocatable:    p.Allocatable,
				Pods:           machine.MaxPods,
			},
			reservation.Options{Provider: provider},
		)
		if e.State != reservation.StateMatches ||
			p.Allocatable.MemoryBytes > 0 && e.Memory.Kube+e.Memory.System != p.KubeAndSystem().MemoryBytes {
			t.Fatalf("%s %s %+v\npredicts %+v\nexplained as %+v", provider, version, machine, p, e)
		}
	}
}

func BenchmarkExplain(b *testing.B) {
	for name, heldMi := range map[string]int64{"matching": 9381 + 100, "custom": 12345} {
		node := nodeCase{
			version:  "v1.33.1",
			cores:    16,
			memoryMi: 128817,
			pods:     110,
			heldCPU:  110,
			heldMi:   heldMi,
		}.node(
			"gke",
		)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				reservation.Explain(node, reservation.Options{})
			}
		})
	}
}
