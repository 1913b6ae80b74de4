package explain

import (
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

// closeShare is the share of a machine's memory under which its headroom is called close.
const closeShare = 0.05

// Danger says whether a node is about to evict pods.
type Danger struct {
	// Brief fits in a table.
	Brief string
	Tone  terminal.Tone

	verdict, details string
}

// DangerOf judges by the node's conditions and the memory left before eviction.
func DangerOf(node *ledger.NodeBooks) Danger {
	conditions := "It reports no pressure."
	if len(node.Pressure) > 0 {
		conditions = "It reports " + strings.Join(node.Pressure, " and ") + ", so the kubelet may evict pods."
	}
	if !node.Ready {
		conditions = "It is not Ready, so what it reports may be old. " + conditions
	}
	brief, sentence, share := headroom(node)
	judged := func(answer string, tone terminal.Tone, verdict string) Danger {
		return Danger{Brief: answer + brief, Tone: tone, verdict: verdict, details: conditions + " " + sentence}
	}
	switch {
	case len(node.Pressure) > 0:
		return judged("yes: "+strings.Join(node.Pressure, ", ")+"; ", terminal.Alarm, "This node is in danger")
	case !node.Ready:
		return judged("not Ready; ", terminal.Alarm, "This node is not Ready")
	case !share.Known:
		return judged("no pressure; ", "", "This node shows no sign of danger, but its margin is unknown")
	case share.Value <= 0:
		return judged("yes: ", terminal.Alarm, "This node is in danger")
	case share.Value < closeShare:
		return judged("close: ", terminal.Warning, "This node is close to evicting pods")
	}
	return judged("no: ", "", "This node is not in danger")
}

func headroom(node *ledger.NodeBooks) (brief, sentence string, share amount.Ratio) {
	memory, left := node.Accounts.Of(amount.Memory), node.EvictionHeadroom
	switch {
	case memory == nil || !memory.Usage.Known:
		return "usage unknown", "Its memory usage is unknown: metrics-server has no fresh reading of it.", share
	case !left.Known:
		return "threshold unknown", "Its eviction threshold is unknown; --kubelet.configz reads it from the kubelet.", share
	}
	arithmetic := fmt.Sprintf("capacity %s - usage %s - threshold %s",
		term(amount.Memory, memory.Capacity), term(amount.Memory, memory.Usage.Value), term(amount.Memory, memory.Parts[ledger.Eviction]))
	if left.Value < 0 {
		past := term(amount.Memory, -left.Value)
		return amount.Memory.Human(-left.Value) + " past eviction", fmt.Sprintf("Its memory is %s past the eviction threshold (%s).", past, arithmetic), left.Over(memory.Capacity)
	}
	return left.Human(amount.Memory) + " before eviction",
		fmt.Sprintf("%s of memory is left before eviction (%s).", term(amount.Memory, left.Value), arithmetic), left.Over(memory.Capacity)
}
