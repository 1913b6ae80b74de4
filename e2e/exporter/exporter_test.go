//go:build e2e

// Package exporter tests the capacity-exporter binary against a real API server and metrics-server.
package exporter

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// patience only ends a test that hangs.
const patience = 3 * time.Minute

// series maps a series, written as /metrics writes it, to its value.
type series map[string]float64

func parseSeries(t *testing.T, text string) series {
	t.Helper()
	parsed := series{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "capacity_") {
			at := strings.LastIndexByte(line, ' ')
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			testenv.Must(t, err)
			parsed[line[:at]] = value
		}
	}
	return parsed
}

// with keeps the series that hold every one of these texts.
func (s series) with(texts ...string) series {
	kept := maps.Clone(s)
	for _, text := range texts {
		maps.DeleteFunc(kept, func(name string, _ float64) bool { return !strings.Contains(name, text) })
	}
	return kept
}

// without drops the series that hold any of these texts.
func (s series) without(texts ...string) series {
	kept := maps.Clone(s)
	for _, text := range texts {
		maps.DeleteFunc(kept, func(name string, _ float64) bool { return strings.Contains(name, text) })
	}
	return kept
}

// has checks that just one series holds these texts, and that it has this value.
func (s series) has(want float64, texts ...string) error {
	found := s.with(texts...)
	for _, value := range found {
		if len(found) == 1 && value == want {
			return nil
		}
	}
	return fmt.Errorf("want one series with %q at %v, found %v", texts, want, found)
}

func (s series) lacks(texts ...string) error {
	if found := s.with(texts...); len(found) > 0 {
		return fmt.Errorf("want no series with %q, found %.500s", texts, fmt.Sprint(found))
	}
	return nil
}

func (s series) sourceIs(up float64, source string) error {
	return s.has(up, `capacity_exporter_source_up{source="`+source+`"}`)
}

type exporter struct {
	*testenv.Process
	url string
}

func binary(t *testing.T) string { return testenv.Build(t, "capacity-exporter") }

// serve starts the exporter with short intervals, so that faults show in seconds.
func serve(t *testing.T, env []string, kubeconfig string, flags ...string) *exporter {
	t.Helper()
	address := testenv.FreeAddress(t)
	e := &exporter{url: "http://" + address}
	e.Process = testenv.StartWithEnv(t, env, binary(t), append([]string{
		"--kubeconfig=" + kubeconfig, "--web.listen-address=" + address, "--watch.timeout=3s", "--usage.interval=1s",
	}, flags...)...)
	testenv.WaitForURL(t, e.url+"/-/healthy")
	return e
}

func (e *exporter) scrape(t *testing.T) series {
	t.Helper()
	text, err := testenv.Get(e.url + "/metrics")
	testenv.Must(t, err)
	return parseSeries(t, text)
}

// until returns the first scrape that passes.
func (e *exporter) until(t *testing.T, check func(series) error) (passed series) {
	t.Helper()
	testenv.Eventually(t, patience, func() error {
		passed = e.scrape(t)
		return check(passed)
	})
	return passed
}

func (e *exporter) ready() error {
	_, err := testenv.Get(e.url + "/-/ready")
	return err
}

// books drops usage and what rests on it, which a kubectl dump lacks, and the exporter's own series.
func (s series) books() series { return s.without("usage", "headroom", "capacity_exporter_") }

// sameBooksAsDump takes a kubectl dump now, and checks a scrape against it.
func sameBooksAsDump(t *testing.T, plane *testenv.ControlPlane, flags ...string) func(series) error {
	t.Helper()
	dump := plane.Kubectl(t, "get", "nodes,pods", "-A", "-o", "json")
	want := parseSeries(t, testenv.Run(t, dump, binary(t), append([]string{"report", "-o", "prometheus", "--from-file", "-"}, flags...)...).OK(t)).books()
	if len(want.with("capacity_node_requested{")) == 0 {
		t.Fatal("the dump has no books to compare")
	}
	return func(got series) error {
		if diff := cmp.Diff(want, got.books()); diff != "" {
			return fmt.Errorf("-dump +live:\n%.3000s", diff)
		}
		return nil
	}
}

// equalsDump waits until the exporter is healthy and its books equal those of a fresh kubectl dump.
func (e *exporter) equalsDump(t *testing.T, plane *testenv.ControlPlane, flags ...string) {
	t.Helper()
	same := sameBooksAsDump(t, plane, flags...)
	e.until(t, func(got series) error {
		return errors.Join(same(got), got.sourceIs(1, "nodes"), got.sourceIs(1, "pods"), e.ready())
	})
}

// grant binds the ServiceAccount default/NAME to a role with these rules, and returns a token for it.
func grant(t *testing.T, plane *testenv.ControlPlane, name string, rules ...string) string {
	t.Helper()
	plane.Apply(t, fmt.Sprintf(`---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[1]s, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]
`, name, strings.Join(rules, ", ")))
	return plane.Token(t, "default", name)
}

const (
	readNodes = `{apiGroups: [""], resources: [nodes], verbs: [list, watch]}`
	readPods  = `{apiGroups: [""], resources: [pods], verbs: [list, watch]}`
)

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is missing from:\n%.3000s", phrase, text)
		}
	}
}
