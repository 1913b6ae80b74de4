package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

const (
	// concurrentQueries leaves most of the 20 that Prometheus runs at once to its rules and dashboards.
	concurrentQueries = 4
	// containersPerQuery keeps a week's query to about a million points, of the 50 million that Prometheus allows.
	containersPerQuery = 500
	// shortestPart is the shortest piece of a window that is still split when it is refused.
	shortestPart = 12 * time.Hour

	// witnessWindow is how far back the witnesses are looked for.
	witnessWindow = time.Hour

	probeTimeout = 30 * time.Second
	// queryTimeout is longer than Prometheus' own two minutes, so that its reason arrives first.
	queryTimeout = 150 * time.Second
)

// HistoryOptions says how to read history.
type HistoryOptions struct {
	// End is when the window ends.
	End      time.Time
	Matchers []Matcher
	// Progress, if it is set, is told how many workloads are done, and Warn that the server is slow.
	Progress func(done int)
	Warn     func(message string)

	// timeout replaces queryTimeout.
	timeout time.Duration
}

// ReadHistory answers for each workload, in their order. It fails if the server answers no query at all. Any other
// fault is the Err of the workloads that it concerns, and history that is not this cluster's alone concerns them all.
func (c *Client) ReadHistory(
	ctx context.Context, request history.Request, options HistoryOptions,
) ([]history.History, error) {
	// One query finds a wrong URL or wrong credentials, rather than one for each namespace.
	_, err := c.query(ctx, "vector(1)", model.ValVector, options.End, probeTimeout)
	if err != nil && !errors.Is(err, errPartial) && !errors.Is(err, errMalformed) {
		return nil, fmt.Errorf("cannot query Prometheus: %w", err)
	}
	patient, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	options.timeout = cmp.Or(options.timeout, queryTimeout)
	reader := historyReader{c, request, options, &patience{warn: options.Warn, giveUp: giveUp}}

	results := make([]history.History, len(request.Workloads))
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
		whose origin
	)
	group.SetLimit(concurrentQueries)
	for _, batch := range batchesOf(targetsOf(request.Workloads, results)) {
		group.Go(func() error {
			found := reader.readBatch(patient, batch)
			mu.Lock()
			defer mu.Unlock()
			whose.add(found)
			done += len(batch)
			if options.Progress != nil {
				options.Progress(done)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := reader.checkOrigin(patient, whose, results); err != nil {
		for i := range results {
			results[i] = history.History{Err: cmp.Or(results[i].Err, err)}
		}
	}
	return results, ctx.Err()
}

// checkOrigin fails unless the history is this cluster's alone. It asks for the witnesses only if there is doubt.
func (r historyReader) checkOrigin(ctx context.Context, whose origin, results []history.History) error {
	hasHistory := func(past history.History) bool { return len(past.Containers) > 0 }
	if !slices.ContainsFunc(results, hasHistory) || whose.hasGeneratedName() && whose.checkOneCluster() == nil {
		return nil
	}
	at := r.End
	if !r.SeenAt.IsZero() && r.SeenAt.Before(at) {
		at = r.SeenAt
	}
	witnesses, unread := r.readSightings(ctx, r.Witnesses, at, witnessWindow)
	whose.sightings = append(whose.sightings, witnesses...)
	if err := cmp.Or(whose.checkOneCluster(), unread); err != nil || whose.hasGeneratedName() {
		return err
	}
	isGenerated := func(pod history.Pod) bool { return pod.IsGenerated }
	for i, w := range r.Workloads {
		// All of its history is then of pods that this cluster is not known to have had.
		if hasHistory(results[i]) && slices.ContainsFunc(w.Known, isGenerated) {
			return errOtherCluster
		}
	}
	return whose.checkFixedNames(len(r.Witnesses) > 0)
}

// batchesOf groups the targets that can share their queries.
func batchesOf(targets []target) [][]target {
	type key struct {
		namespace        string
		runsToCompletion bool
	}
	type openBatch struct{ index, containers int }
	var batches [][]target
	open := map[key]openBatch{}
	for _, t := range targets {
		k := key{t.Namespace, t.RunsToCompletion()}
		batch, isOpen := open[k]
		if !isOpen || batch.containers+t.Containers > containersPerQuery {
			batch, batches = openBatch{index: len(batches)}, append(batches, nil)
		}
		batches[batch.index] = append(batches[batch.index], t)
		batch.containers += t.Containers
		open[k] = batch
	}
	return batches
}

type historyReader struct {
	client *Client
	history.Request
	HistoryOptions
	patience *patience
}

// readBatch gives up at the first fault that splitting does not cure, so a server in trouble gets few queries.
func (r historyReader) readBatch(ctx context.Context, batch []target) origin {
	var whose origin
	err := r.readTargets(ctx, batch, &whose)
	r.patience.afterBatch(err)
	for _, t := range batch {
		if err != nil && t.result.Containers == nil {
			t.result.Err = err
		}
	}
	return whose
}

func (r historyReader) queriesFor(targets []target) queries {
	q := queries{
		namespace: targets[0].Namespace, pods: newPodMatcher(targets), matchers: r.Matchers,
		runsToCompletion: targets[0].RunsToCompletion(),
	}
	var peaked []target
	for _, t := range targets {
		q.known = append(q.known, t.Known...)
		if t.NeedsCPUPeak {
			peaked = append(peaked, t)
		}
	}
	q.peaked = newPodMatcher(peaked).regexp
	return q
}

// readTargets halves the workloads while they are refused, and then the window of the one that is left.
func (r historyReader) readTargets(ctx context.Context, targets []target, whose *origin) error {
	q := r.queriesFor(targets)
	found, err := r.readSpan(ctx, q, r.End, r.Window)
	if isRefusal(err) && len(targets) > 1 {
		half := len(targets) / 2
		err = r.readTargets(ctx, targets[:half], whose)
		if err != nil {
			return err
		}
		return r.readTargets(ctx, targets[half:], whose)
	}
	if isRefusal(err) {
		found, err = r.readHalves(ctx, q, r.End, r.Window)
	}
	if err != nil {
		return err
	}
	whose.add(found.origin)
	for _, t := range targets {
		*t.result = found.findings.historyOf(t, q.pods, r.Window)
	}
	return nil
}

func (r historyReader) readHalves(ctx context.Context, q queries, end time.Time, length time.Duration) (span, error) {
	all, half := span{findings: findings{}}, (length / 2).Truncate(time.Millisecond)
	for _, halfEnd := range []time.Time{end, end.Add(-half)} {
		found, err := r.readSpan(ctx, q, halfEnd, half)
		if isRefusal(err) && half >= shortestPart {
			found, err = r.readHalves(ctx, q, halfEnd, half)
		}
		if err != nil {
			return span{}, err
		}
		all.findings.add(found.findings)
		all.origin.add(found.origin)
	}
	return all, nil
}

// isRefusal reports whether a smaller query might be answered. Servers have no common way to say so, so it is any
// fault of the server's own, but not one of access or of too many requests.
func isRefusal(err error) bool {
	if _, isTooLong := errors.AsType[*http.MaxBytesError](err); isTooLong {
		return true
	}
	failure, ok := errors.AsType[*serverError](err)
	if !ok {
		return false
	}
	switch failure.status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return failure.kind != ""
	case http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong:
		return true
	}
	return failure.status/100 != 4
}
