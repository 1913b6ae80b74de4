//go:build e2e

// Package rightsize tries the advice on a real Prometheus, and its patches on a real API server.
package rightsize

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	day      = 24 * time.Hour
	mebibyte = 1 << 20
	scrape   = time.Minute
)

// run is the life of one container, as cAdvisor reports it. Times are before the end of the history.
type run struct {
	// id is NAMESPACE/POD/CONTAINER.
	id          string
	from, until time.Duration
	cores, mib  float64
	// vary, if it is set, changes the use at some moments.
	vary func(ago time.Duration, cores, mib float64) (float64, float64)
	// labels replaces those of the usual scrape job, and every the usual interval.
	labels string
	every  time.Duration
}

// backfill writes a history in OpenMetrics' text.
type backfill struct {
	end time.Time
	out io.Writer
}

func (b *backfill) add(runs ...run) {
	for _, r := range runs {
		if r.labels == "" {
			r.labels = prod
		}
		if r.every == 0 {
			r.every = scrape
		}
		seconds := 0.0
		for ago := r.from; ago >= r.until; ago -= r.every {
			cores, mib := r.cores, r.mib
			if r.vary != nil {
				cores, mib = r.vary(ago, cores, mib)
			}
			seconds += cores * r.every.Seconds()
			b.sample("container_cpu_usage_seconds_total", r.id, r.labels, seconds, ago)
			b.sample("container_memory_working_set_bytes", r.id, r.labels, mib*mebibyte, ago)
		}
	}
}

func (b *backfill) sample(metric, id, labels string, value float64, ago time.Duration) {
	parts := strings.Split(id, "/")
	fmt.Fprintf(b.out, "%s{namespace=%q,pod=%q,container=%q,%s} %g %d\n",
		metric, parts[0], parts[1], parts[2], labels, value, b.end.Add(-ago).Unix())
}
