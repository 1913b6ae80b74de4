package amount

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func FuzzParseQuantity(f *testing.F) {
	for _, text := range []string{"500m", " 4Gi", "-1", "1e99", "1e-999999999", "Gi", "9223372036854775808", "1E"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quantity, err := ParseQuantity(text)
		if err != nil {
			return
		}
		want, err := resource.ParseQuantity(strings.TrimSpace(text))
		if err != nil || want.Cmp(quantity) != 0 {
			t.Fatalf("%q is %v, but to Kubernetes %v, %v", text, &quantity, &want, err)
		}
		for _, r := range []Resource{CPU, Memory} {
			if got := r.Of(quantity); got < 0 || (got > 0) != (want.Sign() > 0) {
				t.Errorf("%q of %s is %d", text, r, got)
			}
		}
	})
}
