package reservation

// Explanation says where the reserved part of a node went.
type Explanation struct {
	// Provider is the one given or detected, and empty if there is none.
	Provider Provider
	// Policy names the provider or the user's policy that the node was compared
	// with. It is empty when State is [StateUnknown].
	Policy string
	// Rule says which of a provider's rules that was, such as "from 1.29". For
	// [StateOlder] it is the rule that the node still carries.
	Rule string

	CPU, Memory, Storage Account

	Inference Inference
	Source    Source
	State     State
}

// Account splits one resource's capacity - allocatable, in millicores or bytes.
// The five parts always sum to it; only Unexplained can be negative.
type Account struct {
	Kube, System, Eviction, HugePages, Unexplained int64

	// Expected is what capacity - allocatable would be under the policy for the
	// node's version. It means nothing unless ExpectedKnown.
	Expected      int64
	ExpectedKnown bool
	// Exact says that Kube, System and Eviction are really known: they come from
	// the kubelet, or from a policy that the node matches exactly.
	Exact bool
}

// Reserved is capacity - allocatable.
func (a Account) Reserved() int64 {
	return a.Kube + a.System + a.Eviction + a.HugePages + a.Unexplained
}

// Drift is how much more is reserved than expected, and 0 when nothing is expected.
func (a Account) Drift() int64 {
	if !a.ExpectedKnown {
		return 0
	}
	return max(a.Reserved(), a.Expected-unbounded) - a.Expected
}

func (a Account) matchesExpected() bool { return a.Drift() == 0 }

// UpgradeGain is the allocatable that a [StateOlder] node would gain under the
// current policy; it is negative where that reserves more. In any other state it is 0.
func (e Explanation) UpgradeGain() Amounts {
	if e.State != StateOlder {
		return Amounts{}
	}
	return Amounts{CPUMillis: e.CPU.Drift(), MemoryBytes: e.Memory.Drift()}
}

// Source says where the parts of an [Account] come from.
type Source uint8

// The sources, from the least trusted to the most.
const (
	SourceNone    Source = iota // all but huge pages is unexplained
	SourcePolicy                // the policy's formula
	SourceKubelet               // the kubelet's own settings
)

// String gives "none", "policy" or "kubelet".
func (s Source) String() string {
	switch s {
	case SourcePolicy:
		return "policy"
	case SourceKubelet:
		return "kubelet"
	}
	return "none"
}

// State compares a node's reserved CPU and memory with its policy.
type State uint8

// The states of a node.
const (
	StateUnknown State = iota // no policy is known for the node
	StateMatches              // it follows the policy for its version
	StateOlder                // it follows the policy for an earlier version
	StateCustom               // it has a policy, and follows none
)

// String gives "unknown", "matches", "older" or "custom".
func (s State) String() string {
	switch s {
	case StateMatches:
		return "matches"
	case StateOlder:
		return "older"
	case StateCustom:
		return "custom"
	}
	return "unknown"
}
