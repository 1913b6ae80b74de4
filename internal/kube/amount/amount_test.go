package amount

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		resource Resource
		text     string
		want     int64
	}{
		{CPU, "250m", 250}, {CPU, "1e3", 1_000_000}, {CPU, "1n", 1}, {CPU, " 1.5 ", 1500},
		{CPU, "8Ei", math.MaxInt64}, {CPU, "9223372036854776", math.MaxInt64},
		{CPU, "9223372036854775", 9223372036854775000},
		{Memory, "0.1Gi", 107374183}, {Memory, "100m", 1}, {Memory, "1e3", 1000}, {Memory, "1E", 1e18},
		{Memory, "7Ei", 7 << 60}, {Memory, "8Ei", math.MaxInt64}, {Memory, "1e99", math.MaxInt64}, {Memory, "1e-99", 1},
	} {
		if got, err := c.resource.Parse(c.text); err != nil || got != c.want {
			t.Errorf("%s %q = %d, %v; want %d", c.resource, c.text, got, err, c.want)
		}
	}
	for _, text := range []string{
		"", "Gi", ".", "4GB", "-1", "1e-999999999", "1e99999999999999999999", strings.Repeat("9", 100),
	} {
		if got, err := Memory.Parse(text); err == nil {
			t.Errorf("%q = %d, want an error", text, got)
		}
	}
}

func TestTotalMatchesBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var total Total
	var held []int64
	want := new(big.Int)
	for range 5000 {
		value := random.Int64() >> random.IntN(64)
		if last := len(held) - 1; last >= 0 && random.IntN(5) < 3 {
			value, held = -held[last], held[:last]
		} else {
			held = append(held, value)
		}
		total.Add(value)
		want.Add(want, big.NewInt(value))
		if got := total.Value(); want.IsInt64() && got != want.Int64() || !want.IsInt64() && got != math.MaxInt64 {
			t.Fatalf("total = %d, want %s", got, want)
		}
	}
}

func TestPercentTruncatesAsKubectlDoes(t *testing.T) {
	for _, c := range []struct {
		part, whole int64
		want        string
	}{{878, 930, "94%"}, {163, 940, "17%"}, {163, 2000, "8%"}, {2166, 1930, "112%"}, {290, 1000, "28%"}, {1, 0, "-"}} {
		if got := Some(c.part).Over(c.whole).String(); got != c.want {
			t.Errorf("%d of %d = %s, want %s", c.part, c.whole, got, c.want)
		}
	}
}

func TestHuman(t *testing.T) {
	for _, c := range []struct {
		resource Resource
		value    int64
		want     string
	}{
		{CPU, 0, "0"}, {CPU, 1930, "1930m"}, {CPU, 4000, "4"}, {CPU, 15890, "15.89"}, {CPU, -100, "-100m"},
		{Memory, 0, "0"}, {Memory, 100 << 20, "100Mi"}, {Memory, 10 << 30, "10Gi"}, {Memory, 5824732 << 10, "5.55Gi"},
		{Memory, -1536, "-1.5Ki"}, {Memory, math.MaxInt64, "8Ei"}, {"nvidia.com/gpu", 8, "8"},
	} {
		if got := c.resource.Human(c.value); got != c.want {
			t.Errorf("%d of %s = %s, want %s", c.value, c.resource, got, c.want)
		}
	}
}
