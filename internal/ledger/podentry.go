package ledger

import (
	"iter"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// podEntry is a booked pod. There may be 150,000, so it points to all that it shares with others.
type podEntry struct {
	*kube.PodShape
	space *namespace
	// boundTo is nil until the pod is bound.
	boundTo *nodeEntry
	Name    string
	Created int64

	sample sample
	// hash is that of Name, in its namespace's table.
	hash          uint32
	reported      bool
	listing, poll uint8
}

func (e *podEntry) node() string {
	if e.boundTo == nil {
		return ""
	}
	return e.boundTo.name
}

type namespace struct {
	name string
	pods podTable
}

// PutPod adds or replaces a pod. A finished one is removed instead.
func (l *Ledger) PutPod(pod *kube.PodFacts) {
	l.books = nil
	l.putPod(pod)
}

// RemovePod takes out what was booked under this name, whatever the pod last looked like.
func (l *Ledger) RemovePod(namespace, name string) {
	l.PutPod(&kube.PodFacts{Namespace: namespace, Name: name, Finished: true})
}

// ReplacePods makes these the only pods, in one step.
func (l *Ledger) ReplacePods(pods iter.Seq[*kube.PodFacts]) {
	l.books = nil
	l.listing++
	for pod := range pods {
		l.putPod(pod)
	}
	var unlisted []*podEntry
	for entry := range l.podEntries {
		if entry.listing != l.listing {
			unlisted = append(unlisted, entry)
		}
	}
	for _, entry := range unlisted {
		l.removePod(entry)
	}
}

func (l *Ledger) podEntries(yield func(*podEntry) bool) {
	for _, space := range l.namespaces {
		for entry := range space.pods.all() {
			if !yield(entry) {
				return
			}
		}
	}
}

func (l *Ledger) findPod(namespace, name string) *podEntry {
	if space := l.namespaces[namespace]; space != nil {
		return space.pods.find(name)
	}
	return nil
}

// PodName is the name of a booked pod as a string, without making one. It is empty for any other pod.
func (l *Ledger) PodName(namespace string, name []byte) string {
	if space := l.namespaces[namespace]; space != nil {
		if entry := space.pods.findBytes(name); entry != nil {
			return entry.Name
		}
	}
	return ""
}

func (l *Ledger) putPod(pod *kube.PodFacts) {
	entry := l.findPod(pod.Namespace, pod.Name)
	if entry != nil && (pod.Finished || entry.Created != pod.Created || entry.node() != pod.Node) {
		l.removePod(entry)
		entry = nil
	}
	switch {
	case pod.Finished:
		return
	case entry == nil:
		entry = l.addPod(pod)
	case isSameShape(entry.PodShape, &pod.PodShape):
		entry.listing = l.listing // as after most events
		return
	default:
		l.book(entry, out)
		l.bookPriority(entry, out)
	}
	entry.PodShape, entry.listing = l.shapes.share(pod.PodShape), l.listing
	l.book(entry, in)
	l.bookPriority(entry, in)
	if host := entry.boundTo; host != nil {
		l.packings.changed[host.pool] = true
	}
}

// addPod files a pod under its namespace and node.
func (l *Ledger) addPod(pod *kube.PodFacts) *podEntry {
	entry := &podEntry{Name: pod.Name, Created: pod.Created}
	space := l.namespaces[pod.Namespace]
	if space == nil {
		space = &namespace{name: pod.Namespace, pods: newPodTable()}
		l.namespaces[space.name] = space
	}
	entry.space = space
	space.pods.add(entry)
	if pod.Node != "" {
		host := l.ensureNodeEntry(pod.Node)
		entry.boundTo, host.boundPods = host, append(host.boundPods, entry)
	}
	return entry
}

func (l *Ledger) removePod(entry *podEntry) {
	l.book(entry, out)
	l.bookPriority(entry, out)
	space := entry.space
	space.pods.remove(entry)
	if space.pods.count == 0 {
		delete(l.namespaces, space.name)
	}
	if host := entry.boundTo; host != nil {
		l.packings.changed[host.pool] = true
		at := slices.Index(host.boundPods, entry)
		host.boundPods = slices.Delete(host.boundPods, at, at+1)
		l.dropIfEmpty(host)
	}
}

// book moves a pod in or out of every total that it belongs to.
func (l *Ledger) book(entry *podEntry, sign int64) {
	host := entry.boundTo
	if host == nil {
		l.bookQueue(entry, sign)
		return
	}
	host.book(entry, sign)
	host.hiddenMemory.Add(sign * entry.HiddenMemory)
	host.books = nil
	l.bookHolding(host.pool, entry, sign)
	if entry.reported {
		l.podsReported += int(sign)
	}
}

// bookUnder books a pod in the tally of a key, which exists only while it has pods.
func bookUnder[K comparable](tallies map[K]*tally, key K, entry *podEntry, sign int64) {
	totals := tallies[key]
	if totals == nil {
		totals = &tally{}
		tallies[key] = totals
	}
	totals.book(entry, sign)
	if totals.pods == 0 {
		delete(tallies, key)
	}
}
