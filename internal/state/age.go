package state

import "time"

// oldestData is when the oldest of the objects and readings in use was last known to be current, or zero with none.
func (s *State) oldestData(now time.Time) time.Time {
	if !s.isWatched() {
		return s.once.takenAt
	}
	var oldest time.Time
	cutoff := now.Add(-s.options.MaxStaleness).Unix()
	for _, k := range s.kinds {
		at := k.status.LastSuccess
		inUse := k.Resource != "" && s.coverage(k, now).HasObjects()
		if k.Polled {
			// A reading is older than the poll that brought it, and is dropped at the cutoff.
			at, inUse = time.Unix(max(k.progress.oldest, cutoff), 0), k.progress.newest >= cutoff
		}
		if inUse && (oldest.IsZero() || at.Before(oldest)) {
			oldest = at
		}
	}
	return oldest
}
