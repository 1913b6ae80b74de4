package main

const (
	lossKeys  = "label, value"
	noLosses  = "Not simulated: start the exporter with --loss.label"
	aboutLoss = "Pods that would find no node if all the nodes with one value of a label were lost, by the " +
		"scheduler's rules and with no help from an autoscaler. For the hostname, each pool's worst node only. " +
		"capacity-exporter simulate lose says which pods, and why."
)

func unplacedByLoss() string { return series("capacity_loss_unplaced_pods").by(lossKeys) }

func unplacedTable() table {
	return table{
		caption{"Pods with no node after a loss", aboutLoss, noLosses},
		rows{lossKeys, unplacedByLoss(), "worst"},
		[]column{
			{title: "Label", label: "label", width: 220}, {title: "Lost", label: "value"},
			{title: "No node", query: unplacedByLoss(), unit: number, scale: from(1, warning), width: 90},
		},
	}
}

func unplacedGraph() graph {
	return graph{
		caption: caption{
			"The worst loss", "The most pods that the loss of any one value would leave with no node.", noLosses,
		},
		unit: number, figures: true,
		curves: []curve{{"{{label}}", series("capacity_loss_unplaced_pods").by("label")}},
	}
}
