package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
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

	probeTimeout = 30 * time.Second
	// queryTimeout is longer than Prometheus' own two minutes, so that its reason arrives first.
	queryTimeout = 150 * time.Second
)

// HistoryOptions says which history to read.
type HistoryOptions struct {
	// The history is the Window that leads up to End.
	End      time.Time
	Window   time.Duration
	Matchers []Matcher
	// Progress, if it is set, is told how many workloads are done.
	Progress func(done int)
}

// ReadHistory answers for each workload, in their order. It fails if the server answers no query at all. Any other
// fault is the Err of the workloads that it concerns.
func (c *Client) ReadHistory(
	ctx context.Context, workloads []history.Workload, options HistoryOptions,
) ([]history.History, error) {
	err := c.probe(ctx, options.End)
	if err != nil {
		return nil, err
	}
	results := make([]history.History, len(workloads))
	reader := historyReader{client: c, HistoryOptions: options}
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(concurrentQueries)
	for _, batch := range batchesOf(targetsOf(workloads, results)) {
		group.Go(func() error {
			reader.readBatch(ctx, batch)
			mu.Lock()
			defer mu.Unlock()
			done += len(batch)
			if options.Progress != nil {
				options.Progress(done)
			}
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

// probe finds a wrong URL or wrong credentials with one query, rather than with one for each namespace.
func (c *Client) probe(ctx context.Context, at time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, _, _, err := c.api.Query(ctx, "vector(1)", at)
	if err != nil {
		return fmt.Errorf("cannot query Prometheus: %w", explain(err))
	}
	return nil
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
	HistoryOptions
}

// readBatch gives up at the first fault that splitting does not cure, so a server in trouble gets few queries.
func (r historyReader) readBatch(ctx context.Context, batch []target) {
	err := r.readTargets(ctx, batch)
	for _, t := range batch {
		if err != nil && t.result.Containers == nil {
			t.result.Err = explain(err)
		}
	}
}

// readTargets halves the workloads while they are refused, and then the window of the one that is left.
func (r historyReader) readTargets(ctx context.Context, targets []target) error {
	q := queries{
		namespace: targets[0].Namespace, pods: newPodMatcher(targets), matchers: r.Matchers,
		runsToCompletion: targets[0].RunsToCompletion(),
	}
	found, err := r.readSpan(ctx, q, r.End, r.Window)
	if isRefusal(err) && len(targets) > 1 {
		half := len(targets) / 2
		err = r.readTargets(ctx, targets[:half])
		if err != nil {
			return err
		}
		return r.readTargets(ctx, targets[half:])
	}
	if isRefusal(err) {
		found, err = r.readHalves(ctx, q, r.End, r.Window)
	}
	if err != nil {
		return err
	}
	for _, t := range targets {
		t.result.Containers = found.containersOf(t, q.pods, r.Window)
	}
	return nil
}

func (r historyReader) readHalves(
	ctx context.Context, q queries, end time.Time, length time.Duration,
) (findings, error) {
	all, half := findings{}, (length / 2).Truncate(time.Millisecond)
	for _, halfEnd := range []time.Time{end, end.Add(-half)} {
		found, err := r.readSpan(ctx, q, halfEnd, half)
		if isRefusal(err) && half >= shortestPart {
			found, err = r.readHalves(ctx, q, halfEnd, half)
		}
		if err != nil {
			return nil, err
		}
		all.add(found)
	}
	return all, nil
}

// isRefusal reports whether a smaller query might be answered. Servers have no common way to say so, so it is any
// fault of the server's own, but not one of access or of too many requests.
func isRefusal(err error) bool {
	if _, isTooLong := errors.AsType[*http.MaxBytesError](err); isTooLong {
		return true
	}
	refusal, ok := errors.AsType[*promv1.Error](err)
	if !ok {
		return false
	}
	// A proxy that finds the query too long answers 413 to a POST, and 414 to a GET.
	isTooLarge := strings.HasSuffix(refusal.Msg, "413") || strings.HasSuffix(refusal.Msg, "414")
	return refusal.Type != promv1.ErrClient || isTooLarge
}

// explain adds what the server said, which the client leaves out of its message.
func explain(err error) error {
	refusal, ok := errors.AsType[*promv1.Error](err)
	switch {
	case !ok:
		return err
	case refusal.Type == promv1.ErrBadResponse:
		return errors.New("the answer is not that of Prometheus' API: " +
			"is this its base URL, with no login page before it?")
	case refusal.Detail == "" && (strings.HasSuffix(refusal.Msg, "401") || strings.HasSuffix(refusal.Msg, "403")):
		return fmt.Errorf("%s: the server wants other credentials, or another tenant", refusal.Msg)
	case refusal.Detail != "":
		return fmt.Errorf("%s: %.300s", refusal.Msg, strings.Join(strings.Fields(refusal.Detail), " "))
	}
	return fmt.Errorf("%.300s", refusal.Msg)
}
