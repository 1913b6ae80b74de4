package idle

import (
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestTheLastActivityMustBeOldEnough(t *testing.T) {
	s := newScene(t)
	s.start(notebook("a"), quiet)
	s.own("a", "activity="+s.ago(0))
	s.pass(30*time.Minute - interval)
	s.want("just under 30 minutes", "active")
	s.pass(interval)
	s.want("at 30 minutes", "idle 0s")
	s.pass(10 * time.Minute)
	s.want("later", "idle 10m0s")
	s.rules.InactiveFor = 5 * time.Minute
	s.want("with a shorter rule", "idle 35m0s")
	s.own("a", "activity="+s.ago(-time.Hour))
	s.want("activity in the future", "active")
	s.own("a", "activity=yesterday")
	s.want("unreadable activity", "unknown")
	equal(t, "fault", s.report().Fault.Error(), `activity of ns/a is "yesterday", neither RFC 3339 nor Unix time`)
	s.own("a", "")
	s.want("no activity known", "idle 40m0s")
}

func TestAnOldActivityNeitherAddsIdleTimeNorOutweighsCPU(t *testing.T) {
	s := newScene(t)
	s.own("a", "activity="+s.ago(30*day))
	s.start(notebook("a"), quiet)
	s.want("before any sample", "unknown")
	s.pass(interval)
	s.want("after one sample", "idle 30s")
	s.usage["a"] = busy
	s.pass(interval)
	s.want("busy", "active")
}

func TestTimeStopsWhileTheOwnersAreLost(t *testing.T) {
	running, stopped := newScene(t), newScene(t)
	running.start(notebook("a"), quiet)
	stopped.own("a", "stopped="+stopped.ago(0))
	for s, want := range map[*scene]string{running: "idle 58m0s", stopped: "hibernated 58m0s"} {
		s.pass(58 * time.Minute)
		s.ownersLost = s.now
		s.pass(4 * time.Minute)
		s.want("owners lost", want)
	}
}

func TestAWorkloadFallsDueAtItsDeadline(t *testing.T) {
	s := newScene(t)
	s.start(notebook("a"), quiet)
	s.pass(time.Hour - interval)
	s.want("before", "idle 59m30s")
	s.pass(interval)
	s.want("at hibernateAfter", "idle 1h0m0s, hibernate due 0s")

	s.own("a", "stopped="+s.ago(0))
	s.want("marked, but its pod still runs", "idle 1h0m0s, hibernate due 0s")
	delete(s.pods, "a")
	s.now = s.now.Add(7*day - time.Second)
	s.want("before", "hibernated 167h59m59s")
	s.now = s.now.Add(time.Second)
	s.want("at deleteAfter", "hibernated 168h0m0s, delete due 0s")
	s.rules.DeleteAfter = 0
	s.want("never", "hibernated 168h0m0s")

	s.own("a", "stopped=true")
	s.want("since an unknown time", "hibernated")
	delete(s.owners, "a")
	s.want("deleted", "")
	s.own("a", "stopped=true")
	clear(s.owners)
	s.want("not in a new list", "")
}

func TestAWorkloadIsIdleOnlyWhileAllItsPodsAre(t *testing.T) {
	s, second := newScene(t), notebook("a")
	second.Name = "a-1"
	s.start(notebook("a"), quiet)
	s.start(second, busy)
	s.pass(time.Hour)
	s.want("one is busy", "active")
	delete(s.usage, "a-1")
	s.pass(time.Minute)
	s.want("one has no sample", "unknown")
	s.usage["a-1"] = quiet
	s.pass(time.Minute)
	s.want("both are quiet", "idle 1m0s")
	equal(t, "requests", s.report().Workloads[0].Requests, Requests{amount.CPU: 2000, amount.Memory: 4 << 30})
}

func TestAPoolsDeadlinesComeFirst(t *testing.T) {
	s := newScene(t, func(r *config.IdleRules) {
		r.Pools = resourcepool.Pools{
			{Name: "shared", Default: true},
			{Name: "short", ID: "7", HibernateAfter: new(10 * time.Minute), DeleteAfter: new(time.Hour)},
			{Name: "never", PriorityClass: "never-quota", HibernateAfter: new(time.Duration(0))},
		}
	})
	byPriority := notebook("by-priority")
	byPriority.Spec.PriorityClassName = "never-quota"
	s.start(byPriority, quiet)
	s.start(notebook("by-id"), quiet)
	s.start(notebook("stray"), quiet)
	s.own("by-id", "pool=7")
	s.own("stray", "pool=8")
	s.own("by-name", "pool=short stopped="+s.ago(0))
	s.pass(90 * time.Minute)
	var got []string
	for _, w := range s.report().Workloads {
		got = append(got, w.Name+" in "+w.ResourcePool+": "+w.describe())
	}
	equal(t, "the most overdue first", got, []string{
		"by-id in short: idle 1h30m0s, hibernate due 1h20m0s",
		"stray in shared: idle 1h30m0s, hibernate due 30m0s",
		"by-name in short: hibernated 1h30m0s, delete due 30m0s",
		"by-priority in never: idle 1h30m0s",
	})
	never := s.report().Pools[2]
	equal(t, "what is never due has no count", never.Due[Idle].Known || never.IdleDue != nil, false)
}

func TestTotalsCountEveryWorkloadWhateverTheCap(t *testing.T) {
	s, gpu := newScene(t, func(r *config.IdleRules) { r.MaxWorkloads = 1 }), notebook("overdue")
	gpu.Spec.Containers = append(gpu.Spec.Containers, fixture.Container("proxy", "cpu=40m nvidia.com/gpu=1", ""))
	s.start(gpu, quiet)
	s.start(notebook("busy"), busy)
	s.own("stopped", "stopped="+s.ago(day))
	s.pass(time.Hour)
	s.start(notebook("fresh"), quiet)
	s.pass(time.Minute)
	s.start(notebook("unsampled"), quiet)

	report, one := s.report(), amount.Some(1)
	equal(t, "totals", report.Pools, []*Totals{{
		ByState: [...]amount.Optional{Active: one, Idle: amount.Some(2), Hibernated: one, Unknown: one},
		Due:     [stateCount]amount.Optional{Idle: one, Hibernated: amount.Some(0)},
		Idle:    Requests{amount.CPU: 2040, amount.Memory: 4 << 30, "nvidia.com/gpu": 1},
		IdleDue: Requests{amount.CPU: 1040, amount.Memory: 2 << 30, "nvidia.com/gpu": 1},
	}})
	s.want("the one listed", "idle 1h1m0s, hibernate due 1m0s")
	equal(t, "omitted", report.Omitted, 2)
}

func TestWithNoSampleAtAllIdleIsUnknownAndNotZero(t *testing.T) {
	s := newScene(t, func(r *config.IdleRules) { r.Owner = config.OwnerRules{} })
	equal(t, "with no pods", s.report().Pools[0].ByState[Idle], amount.Some(0))
	s.start(notebook("a"), quiet)
	equal(t, "with a pod", s.report().Pools, []*Totals{{ByState: [...]amount.Optional{Unknown: amount.Some(1)}}})
}
