package prometheus

import (
	"fmt"
	"testing"
)

func TestMatchersAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		`cluster="prod"`:                    `[cluster="prod"]`,
		`k8s.cluster.name=prod,"a.b"="c"`:   `["k8s.cluster.name"="prod" "a.b"="c"]`,
		`cluster=prod`:                      `[cluster="prod"]`,
		`cluster = 'prod, eu'`:              `[cluster="prod, eu"]`,
		`{cluster="a,b", job=~kubelet|.*,}`: `[cluster="a,b" job=~"kubelet|.*"]`,
		`a!="",b!~"x\\.y"`:                  `[a!="" b!~"x\\.y"]`,
		`a="x\"} or up{b=\"y"`:              `[a="x\"} or up{b=\"y"]`,
	} {
		got, err := ParseMatchers(text)
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "{}", "prod", "cluster=", `cluster=="a"`, `a="b`, `a=~"("`, `a="b"} or up{`, `a="\q"`} {
		if got, err := ParseMatchers(text); err == nil {
			t.Errorf("%s: read as %v", text, got)
		}
	}
}
