package main

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func TestPanelsTileTheGrid(t *testing.T) {
	eachBoard(t, func(t *testing.T, model classicModel) {
		owners, ids := map[[2]uint32]string{}, map[uint32]bool{}
		var bottom uint32
		for _, p := range model.Panels {
			if p.RowPanel != nil {
				p.Panel = &dashboard.Panel{Id: &p.RowPanel.Id, Title: p.RowPanel.Title, GridPos: p.RowPanel.GridPos}
			}
			title, at := *p.Panel.Title, p.Panel.GridPos
			if ids[*p.Panel.Id] || at.X+at.W > 24 {
				t.Fatalf("%q repeats an id or leaves the grid", title)
			}
			ids[*p.Panel.Id], bottom = true, max(bottom, at.Y+at.H)
			for i := range at.W * at.H {
				cell := [2]uint32{at.X + i%at.W, at.Y + i/at.W}
				if other, taken := owners[cell]; taken {
					t.Fatalf("%q overlaps %q", title, other)
				}
				owners[cell] = title
			}
		}
		if len(owners) != 24*int(bottom) {
			t.Errorf("%d cells of the grid are bare", 24*int(bottom)-len(owners))
		}
	})
}

func TestPanelsExplainThemselvesAndClipNothing(t *testing.T) {
	eachBoard(t, func(t *testing.T, model classicModel) {
		titles := map[string]bool{"": true}
		for _, p := range panelsOf(model) {
			require := func(holds bool, what string) {
				if !holds {
					t.Errorf("%q needs %s", *p.Title, what)
				}
			}
			require(!titles[*p.Title], "a title of its own")
			titles[*p.Title] = true
			require(*p.Description != "", "a description")
			require(slices.Contains([]string{"stat", "timeseries", "table", "bargauge", "text"}, p.Type), "to be a core panel")
			if p.Type == "text" {
				continue
			}
			defaults := p.FieldConfig.Defaults
			require(*p.Datasource.Uid == "${datasource}", "the data source variable")
			require(*defaults.NoValue != "", "to say why it is empty")
			require(defaults.Max == nil, "no maximum")
			require(p.Type == "table" || *defaults.Unit != "", "a unit")
			columns := map[string]bool{}
			for _, override := range p.FieldConfig.Overrides {
				name := override.Matcher.Options.(string)
				require(!columns[name], "only one column named "+name)
				columns[name] = true
				for _, property := range override.Properties {
					require(property.Id != "max" && property.Value != "", "a "+property.Id+" that makes sense for "+name)
				}
			}
		}
	})
}

// Grafana paints a missing value in the colour of the lowest threshold, unless a mapping gives it another.
func TestUnknownLooksNeitherGoodNorBad(t *testing.T) {
	base := regexp.MustCompile(`"steps":\[\{[^}]*"color":"(green|orange|red)"`)
	eachBoard(t, func(t *testing.T, model classicModel) {
		for _, p := range panelsOf(model) {
			if p.FieldConfig == nil {
				continue
			}
			defaults, err := json.Marshal(p.FieldConfig.Defaults)
			must(t, err)
			fields := [][]byte{defaults}
			for _, override := range p.FieldConfig.Overrides {
				field, err := json.Marshal(override)
				must(t, err)
				fields = append(fields, field)
			}
			for _, field := range fields {
				if base.Match(field) && !bytes.Contains(field, []byte(`"match":"null+nan"`)) {
					t.Errorf("%q colours a missing value: %s", *p.Title, field)
				}
			}
		}
	})
}

func TestLinksReachABoardAndItsVariables(t *testing.T) {
	variables := map[string][]string{}
	eachBoard(t, func(_ *testing.T, model classicModel) { variables[*model.Uid] = variableNames(model) })
	link, parameter := regexp.MustCompile(`"/d/([^?"]*)([^"]*)"`), regexp.MustCompile(`var-(\w+)=|\$\{(\w+):queryparam\}`)
	routes := map[string]bool{}
	for _, b := range boards() {
		if bytes.Contains(committed(t, b), []byte("inControlsMenu")) {
			t.Errorf("%s hides a link in a menu", b.uid)
		}
		for _, match := range link.FindAllStringSubmatch(string(committed(t, b)), -1) {
			uid, query := match[1], match[2]
			if !strings.Contains(query, "${datasource:queryparam}&${cluster:queryparam}") {
				t.Errorf("%s: %s loses the data source or the cluster", b.uid, match[0])
			}
			for _, p := range parameter.FindAllStringSubmatch(query, -1) {
				set, carried := p[1], p[2]
				routes[b.uid+" "+set+" "+uid] = true
				if !slices.Contains(variables[uid], set+carried) || carried != "" && !slices.Contains(variables[b.uid], carried) {
					t.Errorf("%s: %s names a missing board or variable", b.uid, match[0])
				}
			}
		}
	}
	for _, route := range []string{"capacity-cluster pool capacity-node", "capacity-cluster node capacity-node", "capacity-node node capacity-over-100"} {
		if !routes[route] {
			t.Errorf("there is no link for: %s", route)
		}
	}
}
