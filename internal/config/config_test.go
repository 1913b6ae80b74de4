package config

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const twoPools = `version: 1
nodePools:
- name: burst
  autoscaled: true
- name: metal
  reservation:
    name: ours
    kube:
      memory: {fixed: 1Gi, tiers: [{upTo: 4Gi, percent: 25}, {percent: 2}]}
`

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	powerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoPools)
	for _, text := range []string{twoPools, "\ufeff" + strings.ReplaceAll(twoPools, "\n", "\r\n"), powerShell, "---\n---\n" + twoPools + "---\n"} {
		config, err := Parse(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if burst, metal := config.NodePools["burst"], config.NodePools["metal"]; !*burst.Autoscaled ||
			burst.Policy != nil ||
			metal.Autoscaled != nil ||
			metal.Policy == nil {
			t.Errorf("%q: read %+v", text, config.NodePools)
		}
	}
}

func badConfigs() map[string]string {
	changed := func(from, to string) string { return strings.Replace(twoPools, from, to, 1) }
	return map[string]string{
		"":                                  "is empty",
		"nodePools: []":                     `line 1: the file must say which format it has: add "version: 1"`,
		"version: 2\nlater: true":           `line 1: version: this release reads format 1, not "2"`,
		changed("autoscaled", "autoScaled"): `line 4: nodePools[0]: unknown key "autoScaled"`,
		changed("true", "maybe"):            "line 4: nodePools[0].autoscaled: must be true or false",
		changed("autoscaled: true", "maxNodes: -1"):               "line 4: nodePools[0].maxNodes: must not be negative",
		changed("autoscaled: true", "minNodes: 1.5"):              "line 4: nodePools[0].minNodes: must be a whole number",
		changed("autoscaled: true", "minNodes: 3\n  maxNodes: 2"): "line 5: nodePools[0].maxNodes: 2 is less than minNodes",
		changed("true", "false\n  maxNodes: 2"):                   "line 5: nodePools[0].maxNodes: is an autoscaler's limit",
		changed("metal", "burst"):                                 `line 5: nodePools[1].name: the pool "burst" is named twice`,
		changed("name: burst\n  ", ""):                            "line 3: nodePools[0].name: is missing",
		changed("1Gi", "1GB"):                                     "line 9: nodePools[1].reservation.kube.memory.fixed: ",
		changed("percent: 2}", "percent: 200}"):                   "line 9: nodePools[1].reservation.kube.memory.tiers[1].percent: ",
		twoPools + "version: 1\n":                                 "line 10: ",
		twoPools + "---\nversion: 1\n":                            "line 11: a second document",
		"version: 1\nnodePools: {name: a}":                        "line 2: nodePools: must be a list",
		"version: 1\nnodePools: &a [*a]":                          "line 2",
		"version: 1\n\tnodePools: []":                             "line 2 is indented with a tab",
		"version: 1\nnodePools:\u00a0[]\nclasses: []":             "line 2 has a no-break space",
		"```yaml\nversion: 1\n```":                                "line 1: a Markdown fence",
		changed("burst", "my burst"):                              `line 3: nodePools[0].name: "my burst" is not a name`,
	}
}

func TestABadFileNamesItsLine(t *testing.T) { wantRefusals(t, badConfigs()) }

func wantRefusals(t *testing.T, causes map[string]string) {
	t.Helper()
	for text, want := range causes {
		if _, err := Parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// SeedFiles has good and bad files for FuzzParse, which cannot be in this package because admission depends on it.
func SeedFiles(f *testing.F) []string {
	files := []string{twoPools, threeSizes, teamPools, notebooks, readFile(f, version1), readFile(f, version1Prices)}
	for _, bad := range []map[string]string{badConfigs(), badResourcePools(), badIdleRules(), badPrices()} {
		files = slices.AppendSeq(files, maps.Keys(bad))
	}
	return files
}
