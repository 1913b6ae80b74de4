package alerts

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/textparse"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/util/teststorage"

	"github.com/capacity-exporter/capacity-exporter/collector"
)

const ruleFile = "rules.yaml"

func start() time.Time { return time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC) }

// target is an exporter that Prometheus knows of. With no snapshot it does not answer.
type target struct {
	cluster, pod string
	snapshot     *collector.Snapshot
}

// prometheus is the real storage, engine and rule manager, on a clock of ours.
type prometheus struct {
	t       *testing.T
	storage *teststorage.TestStorage
	groups  map[string]*rules.Group
	// step is the time between scrapes and evaluations, and elapsed the time of the next.
	step, elapsed time.Duration
	// scraped holds the series of the last scrape, to mark those that go as stale.
	scraped map[string]labels.Labels
	// fired holds every alert that has ever fired, with when it first did.
	fired map[string]time.Duration
	// relabel, if it is set, changes each series that is scraped.
	relabel func(*labels.Builder)
}

func newPrometheus(t *testing.T, step time.Duration, moreFiles ...string) *prometheus {
	t.Helper()
	return newPrometheusOf(t, step, append(moreFiles, ruleFile)...)
}

func newPrometheusOf(t *testing.T, step time.Duration, files ...string) *prometheus {
	t.Helper()
	storage := teststorage.New(t, func(o *tsdb.Options) { o.WALSegmentSize, o.StripeSize, o.EnableExemplarStorage = -1, 16, false })
	storage.DisableCompactions()
	engine := promql.NewEngine(promql.EngineOpts{MaxSamples: 1e6, Timeout: time.Hour, Parser: parser.NewParser(parser.Options{})})
	manager := rules.NewManager(&rules.ManagerOptions{
		QueryFunc: rules.EngineQueryFunc(engine, storage), AppendableV2: storage, Queryable: storage, Context: t.Context(),
		NotifyFunc: func(context.Context, string, ...*rules.Alert) {},
	})
	groups, faults := manager.LoadGroups(step, labels.EmptyLabels(), "", nil, false, files...)
	must(t, errors.Join(faults...))
	return &prometheus{t: t, storage: storage, groups: groups, step: step, fired: map[string]time.Duration{}}
}

// run scrapes the targets and evaluates every rule, at each step for a while.
func (p *prometheus) run(duration time.Duration, targets ...target) {
	p.t.Helper()
	var samples []sample
	for _, target := range targets {
		samples = append(samples, target.scrape(p.t)...)
	}
	for i := 0; p.relabel != nil && i < len(samples); i++ {
		series := labels.NewBuilder(samples[i].series)
		p.relabel(series)
		samples[i].series = series.Labels()
	}
	for end := p.elapsed + duration; p.elapsed < end; p.elapsed += p.step {
		p.store(samples)
		for _, group := range p.groups {
			group.Eval(p.t.Context(), start().Add(p.elapsed))
			for _, rule := range group.Rules() {
				must(p.t, rule.LastError())
			}
		}
		for alert := range p.firing() {
			if _, before := p.fired[alert]; !before {
				p.fired[alert] = p.elapsed
			}
		}
	}
}

type sample struct {
	name   string
	series labels.Labels
	value  float64
}

func (target target) scrape(t *testing.T) []sample {
	t.Helper()
	text := bytes.NewBufferString("up 0\n")
	if target.snapshot != nil {
		text = bytes.NewBufferString("up 1\n")
		must(t, collector.New(func() collector.Snapshot { return *target.snapshot }, collector.Options{}).WriteText(text))
	}
	var samples []sample
	for lines := textparse.NewPromParser(text.Bytes(), labels.NewSymbolTable(), false); ; {
		entry, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return samples
		}
		if must(t, err); entry != textparse.EntrySeries {
			continue
		}
		var own labels.Labels
		lines.Labels(&own)
		series := labels.NewBuilder(own).Set("job", "capacity-exporter").Set("cluster", target.cluster).
			Set("instance", target.pod+":9847").Set("pod", target.pod).Labels()
		_, _, number := lines.Series()
		samples = append(samples, sample{series.String(), series, number})
	}
}

func (p *prometheus) store(samples []sample) {
	p.t.Helper()
	appender, now := p.storage.Appender(p.t.Context()), start().Add(p.elapsed).UnixMilli()
	gone := p.scraped
	p.scraped = map[string]labels.Labels{}
	for _, s := range samples {
		_, err := appender.Append(0, s.series, now, s.value)
		must(p.t, err)
		p.scraped[s.name] = s.series
		delete(gone, s.name)
	}
	for _, series := range gone {
		_, err := appender.Append(0, series, now, math.Float64frombits(value.StaleNaN))
		must(p.t, err)
	}
	must(p.t, appender.Commit())
}

// firing maps each firing alert, written "Name label=value ...", to its annotations.
// The severity is written only if it is info.
func (p *prometheus) firing() map[string]labels.Labels {
	alerts := map[string]labels.Labels{}
	for _, group := range p.groups {
		for _, rule := range group.AlertingRules() {
			for _, alert := range rule.ActiveAlerts() {
				if alert.State != rules.StateFiring {
					continue
				}
				words := []string{rule.Name()}
				labels.NewBuilder(alert.Labels).Del("alertname").Labels().Range(func(l labels.Label) {
					if l.Name != "severity" || l.Value == "info" {
						words = append(words, l.Name+"="+l.Value)
					}
				})
				alerts[strings.Join(words, " ")] = alert.Annotations
			}
		}
	}
	return alerts
}

// expectFiring checks that these alerts fire now, and no others.
func (p *prometheus) expectFiring(want ...string) {
	p.t.Helper()
	p.expectAlerts("firing", want, slices.Sorted(maps.Keys(p.firing())))
}

// expectFired checks that these alerts have fired at some time, and no others.
func (p *prometheus) expectFired(want ...string) {
	p.t.Helper()
	p.expectAlerts("ever fired", want, slices.Sorted(maps.Keys(p.fired)))
}

func (p *prometheus) expectAlerts(what string, want, got []string) {
	p.t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got, cmpopts.EquateEmpty()); diff != "" {
		p.t.Errorf("%s after %s (-want +got):\n%s", what, p.elapsed, diff)
	}
}

func (p *prometheus) expectDescription(alert, part string) {
	p.t.Helper()
	if got := p.firing()[alert].Get("description"); !strings.Contains(got, part) {
		p.t.Errorf("%s says %q, want %q in it", alert, got, part)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
