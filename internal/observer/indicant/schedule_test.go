package indicant

import (
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestSlotsAreRegularAndSpread(t *testing.T) {
	start, interval := time.Unix(1_800_000_000, 0), 15*time.Second
	var perSecond [15]int
	for i := range 1500 {
		in := example(1)
		in.UID = types.UID(strconv.Itoa(i))
		slot := in.NextTick(start)
		if wait := slot.Sub(start); wait <= interval/2 || wait > interval*3/2 {
			t.Fatalf("the first slot comes after %s", wait)
		}
		for _, late := range []time.Duration{0, 7 * time.Second, -time.Second} {
			if gap := in.NextTick(slot.Add(late)).Sub(slot); gap != interval {
				t.Fatalf("after a fetch %s late, the slots are %s apart", late, gap)
			}
		}
		perSecond[slot.Unix()%15]++
	}
	for second, count := range perSecond {
		if count < 60 || count > 140 {
			t.Errorf("second %d has %d of 1500 slots", second, count)
		}
	}
}

func TestFirstTick(t *testing.T) {
	in := example(1)
	in.Generation, in.Spec.Metric.IntervalSeconds = 1, 3600
	fetched := nth(100_000_000, nodeA())
	check := func(what string, now time.Time, earliest, latest time.Duration) {
		t.Helper()
		if wait := in.FirstTick(now).Sub(now); wait < earliest || wait > latest {
			t.Errorf("%s waits %s, want %s to %s", what, wait, earliest, latest)
		}
	}
	check("a new indicant", fetched.End, 0, time.Second)
	in.Status = in.After(fetched)
	check("one just fetched", fetched.End, 30*time.Minute, 90*time.Minute)
	check("an overdue one", fetched.End.Add(2*time.Hour), 0, 15*time.Second)
	check("one recorded in the future", fetched.End.Add(-24*time.Hour), 0, 15*time.Second)
	in.Generation++
	check("an edited one", fetched.End, 0, time.Second)
}
