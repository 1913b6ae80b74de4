package ledger

import (
	"hash/maphash"
	"iter"
)

// podTable finds a namespace's pods by name. It is a hash table with linear probing. A map would
// repeat each name's header beside its entry, and take 45 bytes for a pod where this takes 15.
type podTable struct {
	seed maphash.Seed
	// slots has a length that is a power of two, and at least a quarter of it is nil.
	slots []*podEntry
	count int
}

func newPodTable() podTable { return podTable{seed: maphash.MakeSeed(), slots: make([]*podEntry, 4)} }

// home is the first slot that may hold a hash, and next the one after a slot.
func (t *podTable) home(hash uint32) int { return int(hash) & (len(t.slots) - 1) }
func (t *podTable) next(at int) int      { return (at + 1) & (len(t.slots) - 1) }

func (t *podTable) find(name string) *podEntry {
	return probe(t, maphash.String(t.seed, name), name)
}

func (t *podTable) findBytes(name []byte) *podEntry {
	return probe(t, maphash.Bytes(t.seed, name), name)
}

func probe[Text string | []byte](t *podTable, hash uint64, name Text) *podEntry {
	for at := t.home(uint32(hash)); ; at = t.next(at) {
		if entry := t.slots[at]; entry == nil || entry.hash == uint32(hash) && entry.Name == string(name) {
			return entry
		}
	}
}

// add takes an entry whose name is not in the table.
func (t *podTable) add(entry *podEntry) {
	t.count++
	if 4*t.count > 3*len(t.slots) {
		old := *t
		t.slots = make([]*podEntry, 2*len(old.slots))
		for moved := range old.all() {
			t.place(moved)
		}
	}
	entry.hash = uint32(maphash.String(t.seed, entry.Name))
	t.place(entry)
}

func (t *podTable) place(entry *podEntry) {
	at := t.home(entry.hash)
	for t.slots[at] != nil {
		at = t.next(at)
	}
	t.slots[at] = entry
}

// remove takes out an entry that is in the table.
func (t *podTable) remove(entry *podEntry) {
	at := t.home(entry.hash)
	for t.slots[at] != entry {
		at = t.next(at)
	}
	t.slots[at] = nil
	t.count--
	// A search would stop at the gap, so the entries behind it are placed again.
	for at = t.next(at); t.slots[at] != nil; at = t.next(at) {
		moved := t.slots[at]
		t.slots[at] = nil
		t.place(moved)
	}
}

// all yields the entries in no order. None may be added or removed meanwhile.
func (t *podTable) all() iter.Seq[*podEntry] {
	return func(yield func(*podEntry) bool) {
		for _, entry := range t.slots {
			if entry != nil && !yield(entry) {
				return
			}
		}
	}
}
