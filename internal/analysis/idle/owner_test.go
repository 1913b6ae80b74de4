package idle

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func documentOf(t *testing.T, text string) *kube.CustomResource {
	t.Helper()
	var document kube.CustomResource
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return &document
}

func TestATimeIsReadAsPlatformsWriteIt(t *testing.T) {
	const at, none, unreadable = "2026-03-01T12:00:00Z", "none", "unreadable"
	rules := config.OwnerRules{LastActivity: kube.Field{Path: "status.activity.last"}}
	for value, want := range map[string]string{
		`"2026-03-01T12:00:00Z"`: at, `"2026-03-01T13:00:00.000+01:00"`: at, `1772366400000`: at, `1772366400`: at, `"1772366400000"`: at,
		`null`: none, `0`: none, `""`: none, `"0001-01-01T00:00:00Z"`: none, `"1970-01-01T00:00:00Z"`: none,
		`"2026-03-01 12:00:00"`: unreadable, `true`: unreadable, `3600`: unreadable, `{"a": 1}`: unreadable, `[1]`: unreadable,
	} {
		document := documentOf(t, `{"status": {"activity": {"last": `+value+`}}}`)
		for _, d := range []*kube.CustomResource{document, trim(rules, document)} {
			got := none
			if read := ownerOf(d, rules).lastActivity; read.err != nil {
				got = unreadable
			} else if read.set {
				got = read.at.UTC().Format(time.RFC3339)
			}
			equal(t, value, got, want)
		}
	}
}

func TestTrimKeepsOnlyTheConfiguredFields(t *testing.T) {
	rules := config.OwnerRules{
		LastActivity: kube.Field{Path: "spec.culling.last"},
		ResourcePool: kube.Field{Annotation: "pool"},
	}
	whole := documentOf(
		t,
		`{"metadata": {"name": "a", "labels": {"user": "u"}, "annotations": {"pool": "7", "token": "t"}},
		"spec": {"culling": {"last": "x", "other": 1}, "env": ["password"]}, "status": {"url": "u"}}`,
	)
	equal(
		t,
		"trimmed",
		trim(rules, whole),
		documentOf(t, `{"metadata": {"name": "a", "annotations": {"pool": "7"}}, "spec": {"culling": {"last": "x"}}}`),
	)
}

func trim(owner config.OwnerRules, object *kube.CustomResource) *kube.CustomResource {
	owner.Kind = "Notebook"
	kind, _ := (&config.IdleRules{IdleSignals: config.IdleSignals{Owner: owner}}).OwnerKind()
	return kind.Trim(object).(*kube.CustomResource)
}
