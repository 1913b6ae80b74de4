package ledger

func (t *tally) add(other *tally) {
	t.pods += other.pods
	t.daemonSetPods += other.daemonSetPods
	t.staticPods += other.staticPods
	t.unlimitedCPU += other.unlimitedCPU
	t.unlimitedMemory += other.unlimitedMemory
	t.expected += other.expected
	t.reported += other.reported
	t.cpuNanos.Add(other.cpuNanos.Value())
	t.memory.Add(other.memory.Value())
	t.costs.book(other.cost(), in)
	for _, from := range other.lines {
		at := t.find(from.resource)
		if at < 0 {
			at = t.addLine(from.resource)
		}
		line := &t.lines[at]
		line.requested.Add(from.requested.Value())
		line.limit.Add(from.limit.Value())
		line.daemonSets.Add(from.daemonSets.Value())
		line.staticPods.Add(from.staticPods.Value())
		line.claimed.Add(from.claimed.Value())
		line.reportedRequests.Add(from.reportedRequests.Value())
	}
}
