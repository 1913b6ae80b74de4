package text

import (
	"cmp"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// addDevices lists the devices of ResourceSlices, which are no part of a node's allocatable.
func addDevices(document *terminal.Document, result *breakdown.Result) {
	if len(result.Devices) == 0 {
		return
	}
	owner := "POOL"
	if result.By.Has(breakdown.ByNode) {
		owner = "NODE"
	}
	var table terminal.Table
	table.BoldRow(terminal.Left(owner), terminal.Left("DRIVER"), terminal.Right("DEVICES"), terminal.Right("ALLOCATED"))
	for _, total := range result.Devices {
		table.Row(
			terminal.Left(cmp.Or(total.Node, total.Pool, "(several nodes)")), terminal.Left(total.Driver),
			terminal.Right(strconv.FormatInt(total.Devices, 10)), terminal.Right(total.Allocated.Human("devices")),
		)
	}
	document.Gap()
	document.Table(&table)
}
