package reservation_test

import (
	"math"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type tierSpecs = []reservation.TierSpec

func TestAUsersPolicyReplacesTheProviders(t *testing.T) {
	policy, err := reservation.NewPolicy(reservation.PolicySpec{
		Name: "batch",
		Kube: reservation.ReservedSpec{
			CPU:    reservation.FormulaSpec{Tiers: tierSpecs{{UpTo: "1", Percent: 6}, {Percent: 0.5}}},
			Memory: reservation.FormulaSpec{Fixed: "255Mi", PerPod: "11Mi", Max: "1Gi"},
		},
		System: reservation.ReservedSpec{
			Memory: reservation.FormulaSpec{Fixed: "100Mi", Tiers: tierSpecs{{UpTo: "4Gi", Percent: 10}}},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for pods, kubeMi := range map[int64]int64{20: 475, 110: 1024} {
		node := nodeCase{
			image:    "Windows Server",
			cores:    4,
			memoryMi: 8000,
			pods:     pods,
			heldCPU:  75,
			heldMi:   kubeMi + 509 + 100,
		}.node(
			"gke",
		)
		e := reservation.Explain(node, reservation.Options{Policy: policy})
		if e.Provider != "gke" || e.Policy != "batch" || e.State != reservation.StateMatches ||
			e.Memory.Kube != kubeMi*mi ||
			e.Memory.System != 509*mi {
			t.Errorf("%d pods: %+v", pods, e)
		}
	}
}

func TestBadPolicies(t *testing.T) {
	for _, c := range []struct {
		field  string
		memory reservation.FormulaSpec
	}{
		{"fixed", reservation.FormulaSpec{Fixed: "512"}},
		{"fixed", reservation.FormulaSpec{Fixed: "512m"}},
		{"perPod", reservation.FormulaSpec{PerPod: "-1Mi"}},
		{"max", reservation.FormulaSpec{Max: "1GB"}},
		{"tiers[0].upTo", reservation.FormulaSpec{Tiers: tierSpecs{{}, {}}}},
		{"tiers[1].upTo", reservation.FormulaSpec{Tiers: tierSpecs{{UpTo: "4Gi"}, {UpTo: "4Gi"}}}},
		{"tiers[0].percent", reservation.FormulaSpec{Tiers: tierSpecs{{Percent: 101}}}},
		{"tiers[0].percent", reservation.FormulaSpec{Tiers: tierSpecs{{Percent: math.NaN()}}}},
	} {
		_, err := reservation.NewPolicy(reservation.PolicySpec{System: reservation.ReservedSpec{Memory: c.memory}})
		wantFieldError(t, err, "system.memory."+c.field)
	}
	for _, text := range []string{"ten%", "100"} {
		_, err := reservation.NewPolicy(reservation.PolicySpec{MemoryEviction: text})
		wantFieldError(t, err, "memoryEviction")
	}
}
