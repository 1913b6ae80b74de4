package reservation

import "testing"

func FuzzKubeletAmounts(f *testing.F) {
	for _, text := range []string{"100Mi", "7.5%", "100%", "NaN%", "-1", "1e-999999999", "0-1,8", "0-2147483647"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const capacity = 16 << 30
		parsed, err := parseThreshold(text, parseBytes)
		if bytes := parsed.of(capacity); err == nil && (bytes < 0 || parsed.share != 0 && bytes > capacity) {
			t.Errorf("the threshold %q is %d bytes of %d", text, bytes, int64(capacity))
		}
		if cpus, err := countCPUs(text); err == nil && cpus < 1 {
			t.Errorf("the set %q has %d CPUs", text, cpus)
		}
	})
}
