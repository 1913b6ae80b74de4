//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// process is a running exporter, measured through Linux's /proc.
type process struct {
	*testenv.Process
	b       *testing.B
	address string
}

// mebibytes reads VmRSS, the resident memory, or VmHWM, its peak.
func (p process) mebibytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	testenv.Must(p.b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	testenv.Must(p.b, err)
	return kibibytes / 1024
}

// cpu sums the threads' own clocks, for the process's total is kept only in ticks of 10 ms.
func (p process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.PID()))
	for _, thread := range threads {
		var spent time.Duration
		if text, err := os.ReadFile(thread); err == nil {
			_, _ = fmt.Sscan(string(text), &spent)
		}
		total += spent
	}
	if total == 0 {
		p.b.Fatal("/proc shows no CPU time: has the program ended?")
	}
	return total
}

// settle waits until the process has been all but idle for a span, and returns its CPU time.
func (p process) settle(span time.Duration) time.Duration { return p.settleBelow(span, 0.02) }

func (p process) settleBelow(span time.Duration, cores float64) time.Duration {
	for {
		before := p.cpu()
		time.Sleep(span)
		if after := p.cpu(); (after - before).Seconds() < cores*span.Seconds() {
			return after
		}
	}
}

type scrape struct{ seconds, cpuSeconds, mebibytes float64 }

// scrape measures one scrape, with the garbage collection that follows it.
func (p process) scrape(encoding string) scrape {
	request, err := http.NewRequestWithContext(p.b.Context(), http.MethodGet, "http://"+p.address+"/metrics", nil)
	testenv.Must(p.b, err)
	request.Header.Set("Accept-Encoding", encoding)
	before, began := p.settle(50*time.Millisecond), time.Now()
	response, err := http.DefaultClient.Do(request)
	testenv.Must(p.b, err)
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	testenv.Must(p.b, err)
	took := time.Since(began)
	if zipped := response.Header.Get("Content-Encoding") == "gzip"; zipped != (encoding == "gzip") || response.StatusCode != http.StatusOK {
		p.b.Fatalf("asked for %s, got %s %v", encoding, response.Status, response.Header)
	}
	return scrape{took.Seconds(), (p.settle(20*time.Millisecond) - before).Seconds(), float64(size) / (1 << 20)}
}

func (p process) get(path string) string {
	text, err := testenv.Get("http://" + p.address + path)
	testenv.Must(p.b, err)
	return text
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func medianScrape(scrapes []scrape) scrape {
	of := func(pick func(scrape) float64) float64 {
		return median(first(len(scrapes), func(i int) float64 { return pick(scrapes[i]) }))
	}
	return scrape{of(func(s scrape) float64 { return s.seconds }), of(func(s scrape) float64 { return s.cpuSeconds }), of(func(s scrape) float64 { return s.mebibytes })}
}
