package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// element is a part of a page.
type element struct{ *html.Node }

func parsePage(t *testing.T, page string) element {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return element{root}
}

func (e element) attribute(key string) string {
	for _, attribute := range e.Attr {
		if attribute.Key == key {
			return attribute.Val
		}
	}
	return ""
}

// all finds the descendants that have each of the attributes, given as "key=value key=value".
func (e element) all(attributes string) []element {
	var found []element
	for node := range e.Descendants() {
		matches := node.Type == html.ElementNode
		for key, value := range fixture.Pairs(attributes) {
			matches = matches && element{node}.attribute(key) == value
		}
		if matches {
			found = append(found, element{node})
		}
	}
	return found
}

func (e element) words() []string {
	var text strings.Builder
	for node := range e.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return strings.Fields(text.String())
}

// reportedRow is a row of report -o json, as a reader who knows only its field names would decode it.
type reportedRow struct {
	Namespace, Workload, Node, Pool string
	Group                           map[string]string
	Danger                          struct{ Level string }
	CostPerHour                     *float64
	Resources                       []reportedLine
}

type reportedLine struct {
	Resource                               string
	Requested, Limit, Usage, Free, Unused  *float64
	RequestedRatio, LimitRatio, UsageRatio *float64
}

func (r reportedRow) name() string {
	for _, value := range r.Group {
		return value
	}
	switch r.Workload {
	case "":
		return cmp.Or(r.Namespace, r.Node, r.Pool)
	case "(none)":
		return r.Namespace + " (pods with no controller)"
	}
	return r.Namespace + "/" + r.Workload
}

// wantRowsAsReported compares each row that the attributes select with the report's, and counts them.
func wantRowsAsReported(t *testing.T, table element, attributes string, report []reportedRow) int {
	t.Helper()
	rows := table.all(attributes)
	for _, row := range rows {
		name := strings.Join(element{row.all("class=name")[0].FirstChild}.words(), " ")
		at := slices.IndexFunc(report, func(r reportedRow) bool { return r.name() == name })
		if at < 0 {
			t.Fatalf("the report has no row %q", name)
		}
		for _, line := range report[at].Resources {
			if line.Resource != table.attribute("data-resource") {
				continue
			}
			for _, fault := range compareRow(row, report[at], line) {
				t.Errorf("%s of %s: %s", line.Resource, name, fault)
			}
		}
	}
	return len(rows)
}

func compareRow(row element, report reportedRow, line reportedLine) (faults []string) {
	for label, want := range map[string][2]*float64{
		"Requested": {line.RequestedRatio, line.Requested}, "Usage": {line.UsageRatio, line.Usage},
		"Limits": {line.LimitRatio, line.Limit}, "Free": {nil, line.Free}, "Unused": {nil, line.Unused},
	} {
		for _, cell := range row.all("data-label=" + label) {
			words := cell.words()
			if cell.attribute("class") == "amount" {
				words = append([]string{"-"}, words...)
			}
			words = append(words, "-") // an unknown amount is not written after an unknown share
			if !showsShare(words[0], want[0]) || !showsAmount(strings.TrimSuffix(words[1], "*"), want[1]) {
				faults = append(faults, fmt.Sprintf("%s is %q, but the report has %s", label, cell.words(), show(want[:]...)))
			}
		}
	}
	for _, cell := range row.all("class=cost") {
		words := cell.words()
		monthly, err := strconv.ParseFloat(words[len(words)-1], 64)
		if strings.HasPrefix(cell.attribute("data-label"), "Unused") {
			if err == nil && monthly >= *report.CostPerHour*730 {
				faults = append(faults, fmt.Sprintf("its unused part costs %q, which is the whole", words))
			}
		} else if (err == nil) != (report.CostPerHour != nil) || err == nil && math.Abs(monthly-*report.CostPerHour*730) > 0.006 {
			faults = append(faults, fmt.Sprintf("it costs %q, but the report has %s an hour", words, show(report.CostPerHour)))
		}
	}
	if report.Node != "" {
		if shown := row.all("class=status")[0].words()[0]; !strings.EqualFold(shown, report.Danger.Level) {
			faults = append(faults, fmt.Sprintf("its danger is %q, but the report has %q", shown, report.Danger.Level))
		}
	}
	return faults
}

func show(values ...*float64) (text string) {
	for _, value := range values {
		if value == nil {
			text += " nothing"
		} else {
			text += fmt.Sprint(" ", *value)
		}
	}
	return text
}

// showsShare allows for the report's own rounding before the percentage is truncated, as kubectl's is.
func showsShare(shown string, want *float64) bool {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(shown, "%"), 64)
	if want == nil || err != nil {
		return want == nil && shown == "-"
	}
	return *want*100-percent > -1e-6 && *want*100-percent <= 1
}

// showsAmount wants bytes to three digits, and all else exactly.
func showsAmount(shown string, want *float64) bool {
	if want == nil || shown == "-" {
		return want == nil && shown == "-"
	}
	tolerance := 1e-9
	if strings.HasSuffix(shown, "i") {
		tolerance = 0.005
	}
	quantity, err := resource.ParseQuantity(shown)
	return err == nil && math.Abs(quantity.AsApproximateFloat64()-*want) <= tolerance**want
}

func reportRows(t *testing.T, args string) []reportedRow {
	t.Helper()
	return decodeAs[struct{ Rows []reportedRow }](t, runProgram(t, "", "report -o json "+args).ok(t)).Rows
}

func TestThePageHasTheFiguresOfTheReport(t *testing.T) {
	prices := " --config.file " + tempFile(t, "prices.yaml", "version: 1\nprices: {default: {perCoreHour: 0.03, perGiBHour: 0.004}}")
	sources := []string{"--demo"}
	for seed := range uint64(2) {
		cluster := sourcesOf(t, randomCluster(rand.New(rand.NewPCG(seed, 1)), time.Now()), nil)
		sources = append(sources, cluster[[]string{"live", "snapshot"}[seed%2]]+prices)
	}
	views := []struct{ query, rows, by string }{
		{"by=pool", "class=node", "node"},
		{"by=pool", "class=group", "pool"},
		{"by=zone", "class=group", "zone"},
		{"by=node-label:zone", "class=group", "node-label:zone"},
		{"view=namespaces", "class=holder", "namespace"},
		{"view=teams", "class=holder", "label:team"},
	}
	for i, source := range sources {
		t.Run(fmt.Sprint("cluster ", i), func(t *testing.T) {
			get := startServing(t, source+" --team.label team --group.label zone", everySourceIsUp)
			for _, basis := range []string{"allocatable", "capacity"} {
				for _, view := range views {
					report := reportRows(t, fmt.Sprintf("--by %s --basis %s %s", view.by, basis, source))
					for _, resource := range []string{"cpu", "memory", "pods"} {
						query := fmt.Sprintf("/?%s&basis=%s&resource=%s", view.query, basis, resource)
						table := parsePage(t, get(query)).all("class=bars")[0]
						if shown := wantRowsAsReported(t, table, view.rows, report); shown != len(report) {
							t.Errorf("%s has %d rows, and the report %d", query, shown, len(report))
						}
					}
				}
			}
		})
	}
}

func TestTheSavedReportHasTheFiguresOfTheJSON(t *testing.T) {
	for _, flags := range []string{"--demo", "--demo --basis capacity"} {
		var tables []string
		for _, table := range parsePage(t, runProgram(t, "", "report -o html "+flags).ok(t)).all("class=bars") {
			by, rows := table.attribute("data-rows"), "class=holder"
			if by == "node" {
				rows = "class=node"
				wantRowsAsReported(t, table, "class=group", reportRows(t, "--by pool "+flags))
			}
			if wantRowsAsReported(t, table, rows, reportRows(t, "--by "+by+" "+flags)) > 0 {
				tables = append(tables, by+":"+table.attribute("data-resource"))
			}
		}
		want := "node:memory node:cpu node:nvidia.com/gpu namespace:memory namespace:cpu workload:memory workload:cpu"
		if got := strings.Join(tables, " "); got != want {
			t.Errorf("%s has the tables %s", flags, got)
		}
	}
}

func TestANodesPageSaysAllThatExplainDoes(t *testing.T) {
	get := startServing(t, "--demo", everySourceIsUp)
	for _, row := range reportRows(t, "--demo") {
		page := strings.ToLower(strings.Join(textOf(parsePage(t, get("/?node="+row.Node))), " "))
		page = strings.ReplaceAll(page, "ephemeral storage", "ephemeral-storage ephemeral storage")
		_, explained, _ := strings.Cut(runProgram(t, "", "explain --long --demo "+row.Node).ok(t), row.Node)
		for line := range strings.Lines(strings.ToLower(explained)) {
			if strings.Contains(line, "-o json") {
				continue
			}
			for word := range strings.FieldsSeq(line) {
				if !strings.Contains(page, strings.Trim(word, ",")) {
					t.Errorf("the page of %s lacks %q, of the line %q", row.Node, word, line)
				}
			}
		}
	}
}

func textOf(page element) []string { return page.all("id=content")[0].words() }

func TestPodsAreNamedOnlyWhereAllowed(t *testing.T) {
	source := "--from-file " + tempFile(t, "example.json", runProgram(t, "", "snapshot --demo").ok(t))
	for flags, named := range map[string]bool{source: false, source + " --web.enable-pod-names": true, "--demo": true} {
		get := startServing(t, flags, func(scrape string) bool { return strings.Contains(scrape, "capacity_node") })
		page := get("/?node=example-database-1")
		if strings.Contains(page, "postgres") != named || !strings.Contains(page, "This node is in danger") {
			t.Errorf("with %s, the page should name pods: %t\n%s", flags, named, textOf(parsePage(t, page)))
		}
	}
}
