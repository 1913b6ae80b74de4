package rightsize

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

const week = 7 * 24 * time.Hour

func cpu(millicores int64, cores float64) evidence {
	return evidence{
		Requirement: kube.Requirement{Resource: amount.CPU, Requested: millicores},
		usage:       history.Usage{Level: cores, Covered: week},
	}
}

func memory(requestedMi int64, usedMi float64) evidence {
	return evidence{
		Requirement: kube.Requirement{Resource: amount.Memory, Requested: requestedMi * mebibyte},
		usage:       history.Usage{Level: usedMi * mebibyte, Covered: week},
	}
}

func (e evidence) but(change func(*evidence)) evidence {
	change(&e)
	return e
}

func describe(a Advice) string {
	if !a.Recommended.Known {
		return string(a.Reason)
	}
	return a.Resource.Exact(a.Recommended.Value) + " " + string(a.Reason)
}

func TestTheRule(t *testing.T) {
	killed := func(e *evidence) { e.oomKilled = true }
	scaled := func(e *evidence) { e.autoscaler = "web" }
	lasting := func(d time.Duration) func(*evidence) { return func(e *evidence) { e.usage.Covered = d } }
	for name, c := range map[string]struct {
		evidence
		want string
	}{
		"use and 15%":                     {cpu(1000, 0.2), "230m over_requested"},
		"rounded up":                      {memory(1024, 101), "117Mi over_requested"},
		"but not for a float's last bits": {cpu(1000, 0.2000000000001), "230m over_requested"},
		"too little":                      {memory(100, 200), "230Mi under_requested"},
		"no request":                      {cpu(0, 0), "10m under_requested"},
		"within a tenth above":            {cpu(250, 0.2), "250m about_right"},
		"within a tenth below":            {cpu(210, 0.2), "210m about_right"},
		"just covering the peak":          {memory(200, 200), "230Mi under_requested"},
		"an idle process":                 {memory(512, 2), "32Mi over_requested"},
		"a small request that is enough":  {cpu(2, 0.001), "2m about_right"},
		"a LimitRange's least":            {cpu(1000, 0.01).but(func(e *evidence) { e.least = 100 }), "100m over_requested"},
		"a kill keeps":                    {memory(1024, 100).but(killed), "1Gi oom_killed"},
		"a kill may raise":                {memory(100, 200).but(killed), "230Mi oom_killed"},
		"a kill at the limit":             {memory(100, 50).but(killed).but(func(e *evidence) { e.killedAt = 400 * mebibyte }), "460Mi oom_killed"},
		"an HPA keeps":                    {cpu(1000, 0.2).but(scaled), "1 scaled_by_hpa"},
		"an HPA does not hide too little": {cpu(100, 0.2).but(scaled), "230m under_requested"},
		"a day":                           {cpu(1000, 0.2).but(lasting(24 * time.Hour)), "230m over_requested"},
		"less than a day":                 {cpu(1000, 0.2).but(lasting(24*time.Hour - time.Second)), "short_history"},
		"nothing":                         {cpu(1000, 0).but(lasting(0)), "no_history"},
		"an absurd reading":               {memory(1, 1e300), "1Ei under_requested"},
	} {
		if got := describe(advise(c.evidence)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAdviceCoversUseAndStaysOnceItIsFollowed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		e := memory(random.Int64N(2000), random.ExpFloat64()*500)
		e.oomKilled = random.IntN(4) == 0
		if random.IntN(4) == 0 {
			e.autoscaler = "web"
		}
		advised := advise(e).Recommended.Value
		isKept := e.oomKilled || e.autoscaler != ""
		if float64(advised) < e.usage.Level || isKept && advised < e.Requested {
			t.Fatalf("%+v: advised %d", e, advised)
		}
		e.Requested = advised
		if again := advise(e); again.Changes() {
			t.Fatalf("%+v: advised again, %s", e, describe(again))
		}
	}
}
