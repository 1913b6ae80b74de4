package advicefile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/source/advicefile"
)

func adviceFor(containers string) string {
	return `{"workloads": [{"namespace": "shop", "kind": "Deployment", "name": "web",
		"containers": [` + containers + `]}]}`
}

func TestRequestsReadTheSameHoweverTheyAreSaved(t *testing.T) {
	clean := adviceFor(`{"name": "app", "cpu": {"requested": 1, "recommended": 0.25}, "memory": {"recommended": 1073741824}},
		{"name": "proxy", "cpu": {"requested": 1}, "memory": {"recommended": null}}`)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := []kube.RequestChange{{
		Namespace: "shop", Kind: "Deployment", Name: "web", Container: "app",
		CPU: amount.Some(250), Memory: amount.Some(1 << 30),
	}}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "PowerShell": utf16,
		"quantities": strings.NewReplacer("0.25", `"250m"`, "1073741824", `"1Gi"`).Replace(clean),
		"beside blocked advice": strings.Replace(clean, "[", `[{"namespace": "a", "kind": "b", "name": "c",
			"blockedBy": [{}], "containers": [{"name": "d", "cpu": {"recommended": 99}}]},`, 1),
	} {
		got, err := advicefile.Read(strings.NewReader(text), func(string) {})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestBadRequestsAreRefusedWithThePlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "is empty",
		"WORKLOAD  CPU":                          "line 1: invalid character",
		`{"rows": []}`:                           `has no "workloads"`,
		`{"workloads": [{}]}`:                    "workloads[0] needs a namespace",
		adviceFor("") + "\n" + adviceFor(""):     "line 3",
		adviceFor(`{"cpu": {"recommended": 1}}`): "has no name",
		adviceFor(`{"name": "a", "cpu": 1}`):     "line 2: did not expect this number",
		adviceFor(`{"name": "a", "cpu": {"recommended": -1}}`):     `container "a" of Deployment shop/web: cpu: "-1" is negative`,
		adviceFor(`{"name": "a", "memory": {"recommended": 512}}`): "write bytes",
		adviceFor(`{"name": "a"}, {"name": "a"}`):                  "listed twice",
	} {
		_, err := advicefile.Read(strings.NewReader(text), func(string) {})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
