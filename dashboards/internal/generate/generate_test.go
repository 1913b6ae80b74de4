package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const directory = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func committed(t *testing.T, b board) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(directory, b.file()))
	must(t, err)
	return text
}

func decodeStrictly(text []byte) (classicModel, error) {
	plugins.RegisterDefaultPlugins()
	var model classicModel
	// The strict decoder reports success as an empty list of errors, and drops parts of the model,
	// so that is decoded apart.
	var faults cog.BuildErrors
	if err := new(classicModel).UnmarshalJSONStrict(text); err != nil && (!errors.As(err, &faults) || len(faults) > 0) {
		return model, err
	}
	if err := json.Unmarshal(text, &model); err != nil {
		return model, err
	}
	return model, model.Validate()
}

// eachBoard checks what is committed, not what the generator holds in memory.
func eachBoard(t *testing.T, check func(*testing.T, classicModel)) {
	t.Helper()
	for _, b := range boards() {
		t.Run(b.file(), func(t *testing.T) {
			model, err := decodeStrictly(committed(t, b))
			must(t, err)
			if len(panelsOf(model)) == 0 {
				t.Fatal("no panel was decoded")
			}
			check(t, model)
		})
	}
}

func panelsOf(model classicModel) []*dashboard.Panel {
	var panels []*dashboard.Panel
	for _, p := range model.Panels {
		if p.Panel != nil {
			panels = append(panels, p.Panel)
			continue
		}
		for i := range p.RowPanel.Panels {
			panels = append(panels, &p.RowPanel.Panels[i])
		}
	}
	return panels
}

func variableNames(model classicModel) []string {
	var names []string
	for _, v := range model.Templating.List {
		names = append(names, v.Name)
	}
	return names
}

func TestCommittedFilesAreWhatIsGenerated(t *testing.T) {
	fresh := t.TempDir()
	must(t, write([]string{fresh}))
	files, err := filepath.Glob(filepath.Join(directory, "*.json"))
	must(t, err)
	if len(files) != len(boards()) {
		t.Errorf("there are %d boards, but these files: %v", len(boards()), files)
	}
	for _, b := range boards() {
		want, err := os.ReadFile(filepath.Join(fresh, b.file()))
		must(t, err)
		if !bytes.Equal(committed(t, b), want) {
			t.Errorf("%s is out of date: run make generate", b.file())
		}
	}
}

func TestStrictDecodingSeesMisspeltOptions(t *testing.T) {
	text := committed(t, nodeBoard())
	for _, key := range []string{
		"graphMode", "namePlacement", "lineWidth", "showHeader", "legendFormat", "allValue", "graphTooltip",
	} {
		if _, err := decodeStrictly(bytes.Replace(text, []byte(`"`+key+`"`), []byte(`"`+key+`x"`), 1)); err == nil {
			t.Errorf("a misspelt %s passed", key)
		}
	}
}

// Links and bookmarks name these.
func TestUIDsAreStable(t *testing.T) {
	var uids []string
	eachBoard(t, func(t *testing.T, model classicModel) {
		uids = append(uids, *model.Uid)
		if model.Id != nil {
			t.Error("an id would clash on import")
		}
	})
	const want = "capacity-cluster capacity-node capacity-over-100 capacity-reservations capacity-headroom " +
		"capacity-cost capacity-observer capacity-fleet"
	got := strings.Join(uids, " ")
	if got != want {
		t.Errorf("the uids are %s, want %s", got, want)
	}
}

// kubectl apply copies a ConfigMap, escaped, into an annotation of at most 256 KiB.
func TestEachFitsAConfigMap(t *testing.T) {
	for _, b := range boards() {
		escaped, err := json.Marshal(string(committed(t, b)))
		must(t, err)
		if len(escaped) > 200_000 {
			t.Errorf("%s is %d bytes when escaped", b.file(), len(escaped))
		}
	}
}
