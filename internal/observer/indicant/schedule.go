package indicant

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// catchUpSpread is the time over which overdue indicants are spread when a controller takes over.
const catchUpSpread = 15 * time.Second

// FirstTick is when a controller that has just seen the indicant should fetch it: within a second
// if its spec is new, soon if it is overdue, and otherwise in its usual slot.
func (in *Indicant) FirstTick(now time.Time) time.Time {
	if in.Status.Ready().ObservedGeneration != in.Generation {
		return now.Add(in.jitter(time.Second))
	}
	interval := in.Spec.Metric.Interval()
	last := in.Status.LastRecordTime.Time
	if due := in.NextTick(last); due.After(now) && !last.After(now.Add(interval)) {
		return due
	}
	return now.Add(in.jitter(min(interval, catchUpSpread)))
}

// NextTick is the indicant's first slot more than half an interval after a fetch. Slots are an
// interval apart and offset by the UID, so indicants spread out and keep their schedule across restarts.
func (in *Indicant) NextTick(last time.Time) time.Time {
	interval := in.Spec.Metric.Interval()
	offset := in.jitter(interval)
	return last.Add(interval/2 - offset).Truncate(interval).Add(interval + offset)
}

// jitter is a fixed point in [0, span) for this indicant.
func (in *Indicant) jitter(span time.Duration) time.Duration {
	digest := sha256.Sum256([]byte(in.UID))
	return time.Duration(binary.BigEndian.Uint64(digest[:]) % uint64(span))
}
