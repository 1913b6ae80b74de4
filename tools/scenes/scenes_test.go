package main

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func sceneNamed(t *testing.T, name string) scene {
	t.Helper()
	scenes, err := allScenes(time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range scenes {
		if s.name == name {
			return s
		}
	}
	t.Fatalf("there is no scene %s", name)
	return scene{}
}

// values gives the samples whose lines hold every one of the parts.
func values(t *testing.T, s scene, ago time.Duration, parts ...string) []float64 {
	t.Helper()
	page, err := s.scrape(t.Context(), ago)
	if err != nil {
		t.Fatal(err)
	}
	var found []float64
	for line := range strings.Lines(page) {
		matches := !strings.HasPrefix(line, "#")
		for _, part := range parts {
			matches = matches && strings.Contains(line, part)
		}
		if matches {
			fields := strings.Fields(line)
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			if err != nil {
				t.Fatal(err)
			}
			found = append(found, value)
		}
	}
	return found
}

func TestHistoryEndsAtTheClusterItself(t *testing.T) {
	s := sceneNamed(t, example)
	if diff := cmp.Diff(s.objects(s.now), s.earlier(0)); diff != "" {
		t.Error(diff)
	}
}

func TestTheExampleGainedANode(t *testing.T) {
	s := sceneNamed(t, example)
	for ago, want := range map[time.Duration]int{13 * time.Hour: 4, 15 * time.Hour: 3} {
		if got := len(values(t, s, ago, "capacity_node_info{", `pool="general"`)); got != want {
			t.Errorf("%s ago the pool had %d nodes, want %d", ago, got, want)
		}
	}
}

func TestTheTroubledClusterHasNoUsageOver100Percent(t *testing.T) {
	ratios := values(t, sceneNamed(t, "troubled"), 0, "capacity_node_usage_ratio{")
	if len(ratios) == 0 {
		t.Fatal("there are no ratios")
	}
	for _, ratio := range ratios {
		if ratio > 1 {
			t.Errorf("a ratio is %g", ratio)
		}
	}
}

func TestWriteSample(t *testing.T) {
	var out strings.Builder
	writeSample(&out, "a 1", labelsOf("c", "j"), time.Unix(60, 0))
	writeSample(&out, `b{x="{ y"} 2`, labelsOf("c", "j"), time.Unix(60, 0))
	want := `a{cluster="c",job="j",instance="j-0"} 1 60
b{cluster="c",job="j",instance="j-0",x="{ y"} 2 60
`
	if out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
