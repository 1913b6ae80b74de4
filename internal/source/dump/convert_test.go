package dump

import (
	"encoding/json"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"
)

// The oracle is the library with which kubectl converts a manifest.
func TestYAMLMeansWhatItMeansToKubectl(t *testing.T) {
	for _, text := range []string{
		`[yes, No, on, "off", 'y', n, true, !!str true, ~, null, ""]`,
		`[1, -1, +1, 0.5, .5, 1e3, 1_000, 0644, 0o17, 0x1F, 1Gi, 1.5Gi, "2", 1.2.3, 12:30, 9007199254740993]`,
		"{at: 2026-01-02T03:04:05Z, day: 2026-01-02, 80: http, data: !!binary aGk=}",
		"a: |\n  one\n  two\nb: >-\n  one\n  two\nc: \"\\u00e9\\t\"\nd:\n",
		"a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {<<: [*a, *b], p: 3}\nd: *b\n",
		"labels: {app: web, app: web}",
		"a: 1\nb:\n  c: x y\n  d:\n  - e\n  - f: 'g'\n  -\n  - - j\nk:\nl: {}\nm: []\n",
	} {
		ours, err := new(converter).convert([]byte(text), 1, 0)
		theirs, theirErr := yaml.YAMLToJSON([]byte(text))
		var got, want any
		if err != nil || theirErr != nil || json.Unmarshal(ours, &got) != nil || json.Unmarshal(theirs, &want) != nil ||
			!reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %s, %v; want %s, %v", text, ours, err, theirs, theirErr)
		}
	}
}
