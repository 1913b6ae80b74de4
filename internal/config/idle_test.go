package config

import (
	"strings"
	"testing"
	"time"
)

const notebooks = `version: 1
idle:
  selector: app=notebook
  owner:
    apiVersion: example.com/v1
    kind: Notebook
    resource: notebooks
    nameLabel: notebook-name
`

func TestIdleIsOptInAndHasDefaults(t *testing.T) {
	equal(t, "without the key", parse(t, "version: 1").Idle, nil)
	equal(
		t,
		"with a selector",
		parse(t, "version: 1\nidle: {selector: a=b}").Idle,
		&IdleRules{
			IdleSignals:  IdleSignals{Selector: "a=b", CPUThreshold: 300},
			InactiveFor:  30 * time.Minute,
			MaxWorkloads: 200,
		},
	)
	equal(
		t,
		"0 is not the default",
		parse(t, "version: 1\nidle: {selector: a=b, inactiveFor: 0, maxWorkloads: 0}").Idle,
		&IdleRules{IdleSignals: IdleSignals{Selector: "a=b", CPUThreshold: 300}},
	)
}

func badIdleRules() map[string]string {
	changed := func(from, to string) string { return strings.Replace(notebooks, from, to, 1) }
	bad := map[string]string{}
	for _, c := range [][2]string{
		{changed("  selector: app=notebook\n", ""), "line 3: idle.selector: is missing"},
		{changed("app=notebook", "app in (a"), "line 3: idle.selector: unable to parse"},
		{changed("app=notebook", "{app: notebook}"), "line 3: idle.selector: must be a single value"},
		{notebooks + "  container: Main", `line 9: idle.container: "Main" is not a container's name`},
		{notebooks + "  cpuThreshold: 0", "line 9: idle.cpuThreshold: must be above 0"},
		{notebooks + "  cpuThreshold: 30%", `line 9: idle.cpuThreshold: "30%" is not a quantity`},
		{notebooks + "  inactiveFor: 30", `line 9: idle.inactiveFor: "30" is not a duration`},
		{notebooks + "  maxWorkloads: -1", "line 9: idle.maxWorkloads: must not be negative"},
		{notebooks + "  maxWorkloads: 1.000", "line 9: idle.maxWorkloads: must be a whole number"},
		{changed("example.com/v1", "example.com"), "line 5: idle.owner.apiVersion: must be a group and version"},
		{changed("    kind: Notebook\n", ""), "line 5: idle.owner.kind: is missing"},
		{changed("example.com/v1\n    kind: Notebook", "v1\n    kind: Pod"), "line 6: idle.owner.kind: a pod is no owner"},
		{changed("    resource: notebooks\n", ""), "line 5: idle.owner.resource: is missing"},
		{changed("notebooks", "notebooks.example.com"), `line 7: idle.owner.resource: "notebooks.example.com" is not a resource's plural`},
		{changed("    nameLabel: notebook-name\n", ""), "line 5: idle.owner.nameLabel: is missing"},
		{notebooks + "    lastActivity: {}", "line 9: idle.owner.lastActivity: give either field or annotation"},
		{notebooks + "    lastActivity: {field: spec.a, annotation: b}", "line 9: idle.owner.lastActivity: give either field or annotation"},
		{notebooks + "    hibernatedSince: {field: .status.since}", `line 9: idle.owner.hibernatedSince.field: ".status.since" is not a dotted path`},
		{notebooks + "    resourcePool: {annotation: a b}", `line 9: idle.owner.resourcePool.annotation: "a b" is not a key`},
	} {
		bad[c[0]] = c[1]
	}
	return bad
}

func TestABadIdleRuleIsRefusedWithItsLine(t *testing.T) { wantRefusals(t, badIdleRules()) }
