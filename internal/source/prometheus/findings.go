package prometheus

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// findings is what some queries found, by the label of a pattern and then by container.
type findings map[string]map[string]*finding

type finding struct {
	// cpu is the quantile of a whole window. Of a part it is every step, because quantiles cannot be merged.
	cpu                       []float64
	cpuPeak, memoryPeak       float64
	cpuSeconds, memorySeconds float64
	oomKilled, restarted      bool
}

func (all findings) at(label, container string) *finding {
	if all[label] == nil {
		all[label] = map[string]*finding{}
	}
	if all[label][container] == nil {
		all[label][container] = &finding{}
	}
	return all[label][container]
}

// reading is a query, and what to do with each value of its answer.
type reading struct {
	query  string
	record func(f *finding, value float64)
	// hasSteps says that the answer is a matrix, and hasPods that it also has the pods' own cgroups.
	hasSteps, hasPods bool
}

// span is all that was read of one span of time.
type span struct {
	findings findings
	origin   origin
}

// restartOverlap is how far a part of a window reaches into the one before, so that no restart falls between the two.
const restartOverlap = 15 * time.Minute

// readSpan reads the history of one span of time.
func (r historyReader) readSpan(ctx context.Context, q queries, end time.Time, length time.Duration) (span, error) {
	q.window = model.Duration(length)
	s, isPart := span{findings: findings{}}, length < r.Window
	err := r.collect(ctx, s.findings, end, append(cpuReadings(q, isPart), memoryReadings(q, isPart)...))
	if err == nil && s.findings.hasOnlyMemory() {
		q.seldomScraped = true
		err = r.collect(ctx, s.findings, end, cpuReadings(q, isPart))
	}
	if err == nil && len(s.findings) > 0 {
		s.origin, err = r.readOrigin(ctx, q, end)
	}
	return s, err
}

func cpuReadings(q queries, isPart bool) []reading {
	levels := q.cpuQuantile()
	if isPart {
		levels = q.atEachStep(q.cpu())
	}
	readings := []reading{
		{query: levels, hasSteps: isPart, record: func(f *finding, cores float64) { f.cpu = append(f.cpu, cores) }},
		{query: q.covered(q.cpu()), record: func(f *finding, seconds float64) { f.cpuSeconds = seconds }},
	}
	if q.peaked != "" {
		peak := reading{query: q.cpuPeak(), record: func(f *finding, cores float64) { f.cpuPeak = cores }}
		readings = append(readings, peak)
	}
	return readings
}

func memoryReadings(q queries, isPart bool) []reading {
	overlapping := q
	if isPart {
		overlapping.window += model.Duration(restartOverlap)
	}
	return []reading{
		{query: q.memoryPeak(), hasPods: true, record: func(f *finding, bytes float64) { f.memoryPeak = bytes }},
		{query: q.covered(q.memory()), record: func(f *finding, seconds float64) { f.memorySeconds = seconds }},
		{query: q.oomKills(), record: func(f *finding, _ float64) { f.oomKilled = true }},
		{query: overlapping.unexplainedRestarts(), record: func(f *finding, _ float64) { f.restarted = true }},
	}
}

func (r historyReader) collect(ctx context.Context, into findings, end time.Time, readings []reading) error {
	for _, reading := range readings {
		want := model.ValVector
		if reading.hasSteps {
			want = model.ValMatrix
		}
		matrix, err := r.query(ctx, reading.query, want, end)
		if err != nil {
			return err
		}
		for _, series := range matrix {
			if series.Metric[patternLabel] == "" || series.Metric["container"] == "" && !reading.hasPods {
				return fmt.Errorf("%w: a series lacks a label that was asked for", errMalformed)
			}
			f := into.at(string(series.Metric[patternLabel]), string(series.Metric["container"]))
			for _, point := range series.Values {
				reading.record(f, float64(point.Value))
			}
		}
	}
	return nil
}

// query fails unless every series has numbers that could be a usage.
func (r historyReader) query(
	ctx context.Context, query string, want model.ValueType, at time.Time,
) (model.Matrix, error) {
	matrix, err := r.client.query(ctx, query, want, at, r.timeout)
	r.patience.afterQuery(err)
	for _, series := range matrix {
		if len(series.Values) == 0 {
			return nil, fmt.Errorf("%w: a series has no numbers", errMalformed)
		}
		for _, point := range series.Values {
			if value := float64(point.Value); value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("the history of container %.100q comes to %v", series.Metric["container"], value)
			}
		}
	}
	return matrix, err
}

func (r historyReader) readOrigin(ctx context.Context, q queries, end time.Time) (origin, error) {
	sightings, err := r.readSightings(ctx, q.known, end, time.Duration(q.window))
	if err != nil {
		return origin{}, err
	}
	matrix, err := r.query(ctx, q.scrapes(sightings), model.ValVector, end)
	found := origin{sightings: sightings}
	for _, series := range matrix {
		found.scrapes = append(found.scrapes, series.Metric)
	}
	return found, err
}

func (r historyReader) readSightings(
	ctx context.Context, pods []history.Pod, end time.Time, length time.Duration,
) ([]sighting, error) {
	if len(pods) == 0 {
		return nil, nil
	}
	byName := map[[2]string]history.Pod{}
	for _, pod := range pods {
		byName[[2]string{pod.Namespace, pod.Name}] = pod
	}
	matrix, err := r.query(ctx, sightingsQuery(pods, r.Matchers, length), model.ValVector, end)
	var sightings []sighting
	for _, series := range matrix {
		name := [2]string{string(series.Metric["namespace"]), string(series.Metric["pod"])}
		if pod, isKnown := byName[name]; isKnown {
			sightings = append(sightings, sighting{pod, series.Metric, float64(series.Values[0].Value)})
		}
	}
	return sightings, err
}

// hasOnlyMemory is what is found when scrapes are so far apart that no step has the two samples that a rate needs.
func (all findings) hasOnlyMemory() bool {
	var cpuSeconds, memorySeconds float64
	for _, containers := range all {
		for _, f := range containers {
			cpuSeconds, memorySeconds = cpuSeconds+f.cpuSeconds, memorySeconds+f.memorySeconds
		}
	}
	return cpuSeconds == 0 && memorySeconds > 0
}

// add takes in the findings of another span of time.
func (all findings) add(other findings) {
	for label, containers := range other {
		for container, part := range containers {
			f := all.at(label, container)
			f.cpu = append(f.cpu, part.cpu...)
			f.cpuPeak, f.memoryPeak = max(f.cpuPeak, part.cpuPeak), max(f.memoryPeak, part.memoryPeak)
			f.cpuSeconds += part.cpuSeconds
			f.memorySeconds += part.memorySeconds
			f.oomKilled, f.restarted = f.oomKilled || part.oomKilled, f.restarted || part.restarted
		}
	}
}

// historyOf takes the highest of each figure, if a workload's pods go by several patterns.
func (all findings) historyOf(t target, pods podMatcher, window time.Duration) history.History {
	raise := func(usage *history.Usage, level, seconds float64) {
		usage.Level = max(usage.Level, level)
		usage.Covered = max(usage.Covered, time.Duration(min(seconds, window.Seconds()))*time.Second)
	}
	past := history.History{Containers: map[string]history.Container{}}
	for _, pattern := range t.patterns {
		for name, f := range all[pods.label(pattern)] {
			if name == "" {
				past.PodMemory = max(past.PodMemory, f.memoryPeak)
				continue
			}
			c := past.Containers[name]
			c.CPUPeak = max(c.CPUPeak, f.cpuPeak)
			if len(f.cpu) > 0 {
				raise(&c.CPU, quantile(history.CPUQuantile, f.cpu), f.cpuSeconds)
			}
			// No process runs in no memory. Some runtimes report that for what they cannot measure.
			if f.memoryPeak > 0 {
				raise(&c.Memory, f.memoryPeak, f.memorySeconds)
			}
			c.OOMKilled, c.Restarted = c.OOMKilled || f.oomKilled, c.Restarted || f.restarted
			past.Containers[name] = c
		}
	}
	return past
}

// quantile interpolates as quantile_over_time does, so that a window reads the same in parts as whole.
func quantile(q float64, values []float64) float64 {
	slices.Sort(values)
	rank, weight := math.Modf(q * float64(len(values)-1))
	lower, upper := values[int(rank)], values[min(int(rank)+1, len(values)-1)]
	return lower + (upper-lower)*weight
}
