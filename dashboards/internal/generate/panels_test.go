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
		panels := panelsOf(model)
		for _, p := range model.Panels {
			if row := p.RowPanel; row != nil {
				panels = append(panels, &dashboard.Panel{Id: &row.Id, Title: row.Title, GridPos: row.GridPos})
			}
		}
		for _, p := range panels {
			title, at := *p.Title, p.GridPos
			if ids[*p.Id] || at.X+at.W > 24 {
				t.Fatalf("%q repeats an id or leaves the grid", title)
			}
			ids[*p.Id], bottom = true, max(bottom, at.Y+at.H)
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
		titles := map[string]bool{}
		for _, p := range panelsOf(model) {
			require := func(holds bool, what string) {
				if !holds {
					t.Errorf("%q needs %s", *p.Title, what)
				}
			}
			isCaption := *p.Title == "" && p.GridPos.H <= 2
			require(isCaption || *p.Title != "" && !titles[*p.Title], "a title of its own")
			titles[*p.Title] = true
			require(*p.Description != "", "a description")
			require(
				slices.Contains([]string{"stat", "timeseries", "table", "bargauge", "text"}, p.Type),
				"to be a core panel",
			)
			if p.Type == "text" {
				continue
			}
			defaults := p.FieldConfig.Defaults
			require(*p.Datasource.Uid == "${datasource}", "the data source variable")
			require(*defaults.NoValue != "", "to say why it is empty")
			// A bar may stop at its end, for its number stands beside it.
			require(defaults.Max == nil || p.Type == "bargauge", "no maximum")
			require(p.Type == "table" || *defaults.Unit != "", "a unit")
			columns := map[string]bool{}
			for _, override := range p.FieldConfig.Overrides {
				name := override.Matcher.Options.(string)
				require(!columns[name], "only one column named "+name)
				columns[name] = true
				settings, err := json.Marshal(override.Properties)
				must(t, err)
				isBar := bytes.Contains(settings, []byte(`"valueDisplayMode":"text"`))
				for _, property := range override.Properties {
					require(property.Value != "", "a "+property.Id+" for "+name)
					require(property.Id != "max" || isBar, "no maximum for "+name)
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
				// A bar gauge's overrides leave its mappings as they are.
				mapped := field
				if p.Type == "bargauge" {
					mapped = defaults
				}
				if base.Match(field) && !bytes.Contains(mapped, []byte(`"match":"null+nan"`)) {
					t.Errorf("%q colours a missing value: %s", *p.Title, field)
				}
			}
		}
	})
}

// Under Grafana's bars, a screen of 900 pixels has room for 20 rows of the grid.
func TestWhatIsNotOnTheFirstScreenIsFolded(t *testing.T) {
	eachBoard(t, func(t *testing.T, model classicModel) {
		for _, p := range model.Panels {
			if p.RowPanel != nil && (!p.RowPanel.Collapsed || len(p.RowPanel.Panels) == 0) {
				t.Errorf("the row %q is open, or empty", *p.RowPanel.Title)
			}
			if p.Panel != nil && p.Panel.GridPos.Y+3 > 20 {
				t.Errorf("%q shows nothing on the first screen", *p.Panel.Title)
			}
		}
	})
}

func TestExactly100PercentIsNotOver(t *testing.T) {
	colorAt := func(s scale, value float64) string {
		color := s.base
		for _, step := range s.steps {
			if value >= step.from {
				color = step.color
			}
		}
		return color
	}
	const terabyte = 1 << 40
	for _, s := range []scale{requestedScale, usageScale, limitScale, systemScale} {
		if colorAt(s, 1) != colorAt(s, 0.999) || colorAt(s, 1) == colorAt(s, (terabyte+1.0)/terabyte) {
			t.Errorf("%v does not change colour just past 100%%", s)
		}
	}
}

func TestLinksReachABoardAndItsVariables(t *testing.T) {
	variables := map[string][]string{}
	eachBoard(t, func(_ *testing.T, model classicModel) { variables[*model.Uid] = variableNames(model) })
	link := regexp.MustCompile(`"/d/([^?"]*)([^"]*)"`)
	parameter := regexp.MustCompile(`var-(\w+)=|\$\{(\w+):queryparam\}`)
	routes := map[string]bool{}
	for _, b := range boards() {
		if bytes.Contains(committed(t, b), []byte("inControlsMenu")) {
			t.Errorf("%s hides a link in a menu", b.uid)
		}
		for _, match := range link.FindAllStringSubmatch(string(committed(t, b)), -1) {
			uid, query := match[1], match[2]
			kept := "${datasource:queryparam}&${cluster:queryparam}"
			if b.uid == fleetUID || uid == fleetUID {
				kept = "${datasource:queryparam}"
			}
			if !strings.Contains(query, kept) {
				t.Errorf("%s: %s loses the data source or the cluster", b.uid, match[0])
			}
			for _, p := range parameter.FindAllStringSubmatch(query, -1) {
				set, carried := p[1], p[2]
				routes[b.uid+" "+set+" "+uid] = true
				if !slices.Contains(variables[uid], set+carried) ||
					carried != "" && !slices.Contains(variables[b.uid], carried) {
					t.Errorf("%s: %s names a missing board or variable", b.uid, match[0])
				}
			}
		}
	}
	for _, route := range []string{
		"capacity-cluster pool capacity-node", "capacity-cluster node capacity-node",
		"capacity-node node capacity-over-100", "capacity-fleet cluster capacity-cluster",
	} {
		if !routes[route] {
			t.Errorf("there is no link for: %s", route)
		}
	}
}
