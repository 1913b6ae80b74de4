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
	text := a.Resource.Exact(a.Recommended.Value) + " " + string(a.Reason)
	if a.RecommendedLimit != a.Limit {
		text += ", limit " + a.Resource.Exact(a.RecommendedLimit)
	}
	return text
}

func TestTheRule(t *testing.T) {
	killed := func(e *evidence) { e.oomKilled = true }
	scaled := func(e *evidence) { e.autoscaler = "web" }
	limited := func(limit int64) func(*evidence) { return func(e *evidence) { e.Limit = limit } }
	guaranteed := func(peak float64) func(*evidence) {
		return func(e *evidence) { e.isGuaranteed, e.Limit, e.peak = true, e.Requested, peak }
	}
	restarted := func(e *evidence) { e.keptFor = Restarted }
	lasting := func(d time.Duration) func(*evidence) { return func(e *evidence) { e.usage.Covered = d } }
	for name, c := range map[string]struct {
		evidence
		want string
	}{
		"use and 15%":                        {cpu(1000, 0.2), "230m over_requested"},
		"rounded up":                         {memory(1024, 101), "117Mi over_requested"},
		"but not for a float's last bits":    {cpu(1000, 0.2000000000001), "230m over_requested"},
		"too little":                         {memory(100, 200), "230Mi under_requested"},
		"no request":                         {cpu(0, 0), "10m under_requested"},
		"within a tenth above":               {cpu(250, 0.2), "250m about_right"},
		"within a tenth below":               {cpu(210, 0.2), "210m about_right"},
		"just covering the peak":             {memory(200, 200), "230Mi under_requested"},
		"an idle process":                    {memory(512, 2), "32Mi over_requested"},
		"a small request that is enough":     {cpu(2, 0.001), "2m about_right"},
		"a LimitRange's least":               {cpu(1000, 0.01).but(func(e *evidence) { e.least = 100 }), "100m over_requested"},
		"a kill keeps":                       {memory(1024, 100).but(killed), "1Gi oom_killed"},
		"a kill may raise":                   {memory(100, 200).but(killed), "230Mi oom_killed"},
		"a kill at the limit":                {memory(100, 50).but(killed).but(func(e *evidence) { e.killedAt = 400 * mebibyte }), "460Mi oom_killed"},
		"an HPA keeps":                       {cpu(1000, 0.2).but(scaled), "1 scaled_by_hpa"},
		"an HPA does not hide too little":    {cpu(100, 0.2).but(scaled), "230m under_requested"},
		"a restart keeps":                    {memory(100, 2).but(restarted), "100Mi restarted"},
		"a restart does not hide too little": {memory(100, 200).but(restarted), "230Mi under_requested"},
		"what the pod holds":                 {memory(960, 1).but(func(e *evidence) { e.podMemory = 999 * mebibyte }), "1150Mi under_requested"},
		"a limit with room stays":            {cpu(100, 0.2).but(limited(400)), "230m under_requested"},
		"a raised limit keeps its ratio":     {cpu(100, 0.2).but(limited(200)), "230m under_requested, limit 460m"},
		"a request never comes to equal it":  {cpu(100, 0.2).but(limited(230)), "230m under_requested, limit 529m"},
		"whole cores go up whole":            {cpu(2000, 1.98).but(guaranteed(2)), "3 under_requested, limit 3"},
		"and down whole":                     {cpu(8000, 1).but(guaranteed(1.5)), "2 over_requested, limit 2"},
		"and one core stays":                 {cpu(1000, 0.1).but(guaranteed(0.1)), "1 whole_cores"},
		"a lowered limit covers the peak":    {cpu(1500, 0.1).but(guaranteed(0.8)), "920m covers_peak, limit 920m"},
		"a peak raises nothing":              {cpu(1500, 0.1).but(guaranteed(1.5)), "1500m covers_peak"},
		"a peak that was not found":          {cpu(1500, 0.1).but(guaranteed(0)), "1500m covers_peak"},
		"a Guaranteed pod's memory":          {memory(1024, 100).but(guaranteed(0)), "115Mi over_requested, limit 115Mi"},
		"a day":                              {cpu(1000, 0.2).but(lasting(24 * time.Hour)), "230m over_requested"},
		"less than a day":                    {cpu(1000, 0.2).but(lasting(24*time.Hour - time.Second)), "short_history"},
		"nothing":                            {cpu(1000, 0).but(lasting(0)), "no_history"},
		"an absurd reading":                  {memory(1, 1e300), "1Ei under_requested"},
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

func TestAdviceKeepsTheQoSClassAndLowersNoLimitUnderThePeak(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 10_000 {
		e := cpu(250*(1+random.Int64N(16)), random.ExpFloat64())
		e.peak = e.usage.Level * (1 + random.ExpFloat64())
		e.Limit = e.Requested + 100*random.Int64N(3)
		e.isGuaranteed = e.Limit == e.Requested && random.IntN(2) == 0
		a := advise(e)
		request, limit := a.Recommended.Value, a.RecommendedLimit
		if request > limit || e.isGuaranteed && request != limit || e.Limit > e.Requested && request == limit ||
			limit < e.Limit && (!e.isGuaranteed || float64(limit) < e.peak*1000) ||
			e.isGuaranteed && e.Requested%1000 == 0 && request%1000 != 0 {
			t.Fatalf("%+v: %s", e, describe(a))
		}
	}
}
