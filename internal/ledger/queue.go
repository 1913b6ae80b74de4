package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Queue is the pods of one namespace that wait for a node, for one reason.
type Queue struct {
	Namespace string
	Reason    kube.WaitReason
	Pods      int64
	Demands   []Demand
	// Oldest is the earliest creation time among them, in Unix seconds.
	Oldest amount.Optional
}

type queueKey struct {
	namespace string
	reason    kube.WaitReason
}

type queue struct {
	tally
	// arrivals counts pods by the second of their creation.
	arrivals map[int64]int64
	// oldest is the least key of arrivals, or 0 when it must be looked for again.
	oldest int64
}

func (l *Ledger) bookQueue(entry *podEntry, sign int64) {
	key := queueKey{entry.space.name, entry.Waiting}
	q := l.queues[key]
	if q == nil {
		q = &queue{arrivals: map[int64]int64{}}
		l.queues[key] = q
	}
	q.book(entry, sign)
	if q.pods == 0 {
		delete(l.queues, key)
	}
	if entry.Created == 0 {
		return
	}
	q.arrivals[entry.Created] += sign
	if q.arrivals[entry.Created] == 0 {
		delete(q.arrivals, entry.Created)
	}
	if entry.Created <= q.oldest {
		q.oldest = 0
	}
}

func (l *Ledger) queueBooks() []Queue {
	queues := make([]Queue, 0, len(l.queues))
	for key, q := range l.queues {
		if q.oldest == 0 && len(q.arrivals) > 0 {
			q.oldest = slices.Min(slices.Collect(maps.Keys(q.arrivals)))
		}
		queues = append(queues, Queue{
			Namespace: key.namespace, Reason: key.reason, Pods: q.pods, Demands: q.demands(),
			Oldest: amount.Optional{Value: q.oldest, Known: q.oldest != 0},
		})
	}
	slices.SortFunc(queues, func(a, b Queue) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Reason, b.Reason))
	})
	return queues
}
