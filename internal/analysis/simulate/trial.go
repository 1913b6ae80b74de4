package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// sampledNodes is how many feasible nodes are compared for a pod: the least that the scheduler compares.
const sampledNodes = 100

// displaced is a pod that needs a node, with the index of its batch.
type displaced struct {
	*kube.PodFacts
	batch int
}

// placedPod is a displaced pod with its new node.
type placedPod struct {
	displaced
	node int
}

// manner is one way in which the scheduler might meet the pods and choose their nodes.
type manner struct {
	// arrange orders the pods in place.
	arrange func([]displaced)
	// score ranks a node by the shares of its cpu and memory that the pod would leave free. The highest wins.
	score func(cpu, memory float64) float64
	// isGradual evicts each pod only when its turn comes, as several nodes or a budget make a drain do.
	isGradual bool
}

func emptiestNode(cpu, memory float64) float64 { return (cpu + memory) / 2 }

// usualManner is the scheduler's queue and its default score.
func usualManner() manner {
	byPriority := func(a, b displaced) int { return cmp.Compare(b.Priority, a.Priority) }
	return manner{score: emptiestNode, arrange: func(pods []displaced) { slices.SortStableFunc(pods, byPriority) }}
}

// smallestFirst lets small pods take the room that large ones need.
func smallestFirst() manner {
	return manner{score: emptiestNode, arrange: func(pods []displaced) { slices.SortStableFunc(pods, compareSizes) }}
}

// packingManner is not the scheduler's. It shows that a placement exists.
func packingManner() manner {
	return manner{
		score: func(cpu, memory float64) float64 { return -emptiestNode(cpu, memory) },
		arrange: func(pods []displaced) {
			slices.SortStableFunc(pods, func(a, b displaced) int { return compareSizes(b, a) })
		},
	}
}

// compareSizes weighs a core like 4Gi.
func compareSizes(a, b displaced) int {
	size := func(pod displaced) int64 {
		return pod.Requirements.Of(amount.CPU).Requested + pod.Requirements.Of(amount.Memory).Requested>>22
	}
	return cmp.Compare(size(a), size(b))
}

// randomManner stands for the scores that are not modelled, such as soft spreading, which can outweigh emptiness.
func randomManner(seed int, event Event) manner {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	noise := []float64{0.1, 0.5, 2}[seed%3]
	return manner{
		isGradual: event == Drain && seed%2 == 0,
		score:     func(cpu, memory float64) float64 { return emptiestNode(cpu, memory) + noise*random.Float64() },
		arrange: func(pods []displaced) {
			random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
		},
	}
}

// trial is one run of a scenario.
type trial struct {
	*scenario
	manner
	// world is the simulator's scratch, and so is of use only while the trial runs.
	world *placement.World

	moves     []placedPod
	leftovers []leftover
	// stalled has the pods of a gradual trial that found no node until others had gone.
	stalled map[*kube.PodFacts]bool
	// freedByDeletion has the leftovers that find a node once the lost ones are deleted.
	freedByDeletion []placedPod
	// fewestChoices is the least number of nodes that any pod could choose from.
	fewestChoices int
	unmodelled    []string

	// nextNode is where the next search starts, as in the scheduler.
	nextNode   int
	candidates []int
}

// leftover is pods of one batch that found no node in a world, which is kept as they last saw it.
type leftover struct {
	batch int
	pods  []*kube.PodFacts
	world *placement.World
}

func (s *scenario) try(m manner, added []addedNodes) *trial {
	t := &trial{scenario: s, manner: m, world: s.scratch, fewestChoices: math.MaxInt}
	s.closeNodes(t.world, added)
	pods := slices.Clone(s.replacedAtOnce)
	m.arrange(pods)
	if m.isGradual {
		pods = t.evictInTurn(pods)
	}
	s.endPods(t.world)
	blocked := t.placeAll(pods)
	t.keep(blocked)
	if s.question.Event == Lose && len(blocked)+len(s.replacedOnDeletion) > 0 {
		s.deleteNodes(t.world)
		pods = slices.Clone(s.replacedOnDeletion)
		m.arrange(pods)
		t.keep(t.placeAll(pods))
		moved := len(t.moves)
		t.placeAll(blocked)
		t.moves, t.freedByDeletion = t.moves[:moved:moved], t.moves[moved:]
	}
	return t
}

// evictInTurn returns the pods that found no node while those after them still ran.
func (t *trial) evictInTurn(pods []displaced) (waiting []displaced) {
	t.stalled = map[*kube.PodFacts]bool{}
	for _, pod := range pods {
		t.world.RemovePod(pod.PodFacts)
		waiting = t.placeAll(append(waiting, pod))
		t.stalled[pod.PodFacts] = slices.Contains(waiting, pod)
	}
	return waiting
}

// placeAll returns the pods that find no node. Like the scheduler, it tries again those that a later one may help.
func (t *trial) placeAll(pods []displaced) (left []displaced) {
	for len(pods) > 0 {
		placed, failed := len(t.moves), t.placeEach(pods)
		pods = nil
		for _, pod := range failed {
			if len(t.moves) > placed && t.batches[pod.batch].Replacement.ReadsOtherPods() {
				pods = append(pods, pod)
			} else {
				left = append(left, pod)
			}
		}
	}
	return left
}

func (t *trial) placeEach(pods []displaced) (failed []displaced) {
	for len(pods) > 0 {
		batch := pods[0].batch
		probe, hasRoom := t.world.NewProbe(t.batches[batch].Replacement), true
		for ; len(pods) > 0 && pods[0].batch == batch; pods = pods[1:] {
			if hasRoom = hasRoom && t.place(pods[0], probe); !hasRoom {
				failed = append(failed, pods[0])
			}
		}
		for _, what := range probe.Unmodelled() {
			if !slices.Contains(t.unmodelled, what) {
				t.unmodelled = append(t.unmodelled, what)
			}
		}
		t.setAside(t.batches[batch].Replacement)
	}
	return failed
}

func (t *trial) place(pod displaced, probe *placement.Probe) bool {
	t.candidates = probe.Candidates(t.candidates[:0], t.nextNode, sampledNodes)
	t.fewestChoices = min(t.fewestChoices, len(t.candidates))
	best, bestScore := 0, math.Inf(-1)
	for _, node := range t.candidates {
		if score := t.score(probe.SharesLeft(node)); score > bestScore {
			best, bestScore = node, score
		}
	}
	if len(t.candidates) == 0 {
		return false
	}
	probe.Place(best)
	t.moves = append(t.moves, placedPod{pod, best})
	t.nextNode = (t.candidates[len(t.candidates)-1] + 1) % len(t.world.Nodes)
	if t.progress != nil {
		t.progress(len(t.moves), len(t.replacedAtOnce)+len(t.replacedOnDeletion))
	}
	return true
}

// keep records pods as left over in the world as it is now.
func (t *trial) keep(pods []displaced) {
	if len(pods) == 0 {
		return
	}
	world, at := t.world.Fork(), map[int]int{}
	for _, pod := range pods {
		if _, isKnown := at[pod.batch]; !isKnown {
			at[pod.batch], t.leftovers = len(t.leftovers), append(t.leftovers, leftover{batch: pod.batch, world: world})
		}
		own := &t.leftovers[at[pod.batch]]
		own.pods = append(own.pods, pod.PodFacts)
	}
}

func (t *trial) placesAll() bool { return len(t.leftovers) == 0 }

func (t *trial) unplaced() (pods int) {
	for _, left := range t.leftovers {
		pods += len(left.pods)
	}
	return pods
}
