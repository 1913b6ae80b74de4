package idle

import (
	"encoding/json"
	"testing"
	"time"
)

func documentOf(t *testing.T, text string) *Document {
	t.Helper()
	var document Document
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return &document
}

func TestATimeIsReadAsPlatformsWriteIt(t *testing.T) {
	const at, none, unreadable = "2026-03-01T12:00:00Z", "none", "unreadable"
	rules := OwnerRules{LastActivity: Field{Path: "status.activity.last"}}
	for value, want := range map[string]string{
		`"2026-03-01T12:00:00Z"`: at, `"2026-03-01T13:00:00.000+01:00"`: at, `1772366400000`: at, `1772366400`: at, `"1772366400000"`: at,
		`null`: none, `0`: none, `""`: none, `"0001-01-01T00:00:00Z"`: none, `"1970-01-01T00:00:00Z"`: none,
		`"2026-03-01 12:00:00"`: unreadable, `true`: unreadable, `3600`: unreadable, `{"a": 1}`: unreadable, `[1]`: unreadable,
	} {
		document := documentOf(t, `{"status": {"activity": {"last": `+value+`}}}`)
		for _, d := range []*Document{document, rules.Trim(document)} {
			got := none
			if read := rules.Shrink(d).lastActivity; read.err != nil {
				got = unreadable
			} else if read.set {
				got = read.at.UTC().Format(time.RFC3339)
			}
			equal(t, value, got, want)
		}
	}
}

func TestTrimKeepsOnlyTheConfiguredFields(t *testing.T) {
	rules := OwnerRules{LastActivity: Field{Path: "spec.culling.last"}, ResourcePool: Field{Annotation: "pool"}}
	whole := documentOf(t, `{"metadata": {"name": "a", "labels": {"user": "u"}, "annotations": {"pool": "7", "token": "t"}},
		"spec": {"culling": {"last": "x", "other": 1}, "env": ["password"]}, "status": {"url": "u"}}`)
	equal(t, "trimmed", rules.Trim(whole), documentOf(t, `{"metadata": {"name": "a", "annotations": {"pool": "7"}}, "spec": {"culling": {"last": "x"}}}`))
}
