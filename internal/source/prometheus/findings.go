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
	memoryPeak                float64
	cpuSeconds, memorySeconds float64
	oomKilled                 bool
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
}

// readSpan reads the history of one span of time.
func (r historyReader) readSpan(ctx context.Context, q queries, end time.Time, length time.Duration) (findings, error) {
	q.window = model.Duration(length)
	found, isPart := findings{}, length < r.Window
	err := r.collect(ctx, found, end, append(cpuReadings(q, isPart), memoryReadings(q)...))
	if err == nil && found.hasOnlyMemory() {
		q.seldomScraped = true
		err = r.collect(ctx, found, end, cpuReadings(q, isPart))
	}
	return found, err
}

func cpuReadings(q queries, isPart bool) []reading {
	levels := q.cpuQuantile()
	if isPart {
		levels = q.atEachStep(q.cpu())
	}
	return []reading{
		{levels, func(f *finding, cores float64) { f.cpu = append(f.cpu, cores) }},
		{q.covered(q.cpu()), func(f *finding, seconds float64) { f.cpuSeconds = seconds }},
	}
}

func memoryReadings(q queries) []reading {
	eachStep := q.memoryPeak(model.Duration(step))
	return []reading{
		{q.memoryPeak(q.window), func(f *finding, bytes float64) { f.memoryPeak = bytes }},
		{q.covered(eachStep), func(f *finding, seconds float64) { f.memorySeconds = seconds }},
		{q.oomKills(), func(f *finding, _ float64) { f.oomKilled = true }},
	}
}

func (r historyReader) collect(ctx context.Context, into findings, end time.Time, readings []reading) error {
	for _, reading := range readings {
		queryCtx, cancel := context.WithTimeout(ctx, queryTimeout)
		matrix, err := r.client.query(queryCtx, reading.query, end)
		cancel()
		if err != nil {
			return err
		}
		for _, series := range matrix {
			f := into.at(string(series.Metric[patternLabel]), string(series.Metric["container"]))
			for _, point := range series.Values {
				value := float64(point.Value)
				if value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
					return fmt.Errorf("the history of container %.100q comes to %v", series.Metric["container"], value)
				}
				reading.record(f, value)
			}
		}
	}
	return nil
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
			f.memoryPeak = max(f.memoryPeak, part.memoryPeak)
			f.cpuSeconds += part.cpuSeconds
			f.memorySeconds += part.memorySeconds
			f.oomKilled = f.oomKilled || part.oomKilled
		}
	}
}

// containersOf takes the highest of each figure, if a workload's pods go by several patterns.
func (all findings) containersOf(t target, pods podMatcher, window time.Duration) map[string]history.Container {
	raise := func(usage *history.Usage, level, seconds float64) {
		usage.Level = max(usage.Level, level)
		usage.Covered = max(usage.Covered, time.Duration(min(seconds, window.Seconds()))*time.Second)
	}
	containers := map[string]history.Container{}
	for _, pattern := range t.patterns {
		for name, f := range all[pods.label(pattern)] {
			c := containers[name]
			if len(f.cpu) > 0 {
				raise(&c.CPU, quantile(history.CPUQuantile, f.cpu), f.cpuSeconds)
			}
			// No process runs in no memory. Some runtimes report that for what they cannot measure.
			if f.memoryPeak > 0 {
				raise(&c.Memory, f.memoryPeak, f.memorySeconds)
			}
			c.OOMKilled = c.OOMKilled || f.oomKilled
			containers[name] = c
		}
	}
	return containers
}

// quantile interpolates as quantile_over_time does, so that a window reads the same in parts as whole.
func quantile(q float64, values []float64) float64 {
	slices.Sort(values)
	rank, weight := math.Modf(q * float64(len(values)-1))
	lower, upper := values[int(rank)], values[min(int(rank)+1, len(values)-1)]
	return lower + (upper-lower)*weight
}
