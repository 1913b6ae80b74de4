package main

import (
	"fmt"
	"strings"
)

// No core panel draws two stacked bars for each row, so a table's image cell does. The query packs the lengths
// into the digits of one number, and a value mapping unpacks them into an SVG.

const (
	podsColor        = "#3d7be0"
	systemColor      = "#a35fc7"
	allocatableColor = "#2a4470"
	reservedColor    = "#5b3f70"
	// This grey shows in both of Grafana's themes.
	markColor = "#9aa3b2"

	// capacityAt is where every machine ends, in thousandths of the cell. The rest is for a reading beyond it.
	capacityAt = 840
)

// usagePicture draws, for each node and resource, pods + system over allocatable + reserved.
func (of nodes) usagePicture() column {
	const keys = "node, resource"
	amount := func(suffix string, matchers ...string) string {
		return of(suffix, append(matchers, cpuOrMemory)...).by(keys)
	}
	length := func(ofCapacity string) string {
		return fmt.Sprintf("clamp_max(round(%d * %s), 999)", capacityAt, ofCapacity)
	}
	ofMachine := func(suffix string) string { return length(share(amount(suffix), amount("capacity"))) }
	// The digits are 1, three of allocatable, three of usage, and then 1 and three of the pods', or 0000 if unknown.
	machine := fmt.Sprintf(
		"1e10 + 1e7 * %s + 1e4 * %s",
		ofMachine("allocatable"),
		length(amount("usage_ratio", ofCapacity)),
	)
	pods := withLabel("digits", "pods", "1e3 + "+ofMachine("pod_usage"))

	const tenths = `(\d\d)(\d)`
	const allocatableEnd, usageEnd, podsEnd = "$1.$2%", "$3.$4%", "$5.$6%"
	noReading := svg(label(26, markColor, "no usage reading"))
	return column{
		title: "Pods + system, against allocatable + reserved", blank: noReading,
		query: sumBy(keys, firstOf(machine, pods)),
		images: []image{
			{"^1" + tenths + tenths + "1" + tenths + "$", svg(
				box(upperBar, usageEnd, systemColor), box(upperBar, podsEnd, podsColor),
				label(upperBar+13, "#fff", "pods"), machineBar(allocatableEnd))},
			{"^1" + tenths + tenths + "0000$", svg(
				box(upperBar, usageEnd, "#5f6877"),
				label(upperBar+13, "#fff", "pods + system, split unknown"), machineBar(allocatableEnd))},
			{"^.*$", noReading},
		},
	}
}

// Where the bars start, in pixels from the top.
const upperBar, lowerBar = 3, 23

// machineBar marks 100% on both bases, with lines that rise through the usage.
func machineBar(allocatableEnd string) string {
	capacityEnd := fmt.Sprintf("%g%%", capacityAt/10.0)
	mark := func(x, style, anchor string) string {
		return fmt.Sprintf(`<line x1='%[1]s' x2='%[1]s' y1='0' y2='44' stroke-width='2' %[2]s/>`+
			`<text x='%[1]s' y='%[3]d' %[4]s>100%%</text>`, x, style, lowerBar+13, anchor)
	}
	return box(lowerBar, capacityEnd, reservedColor) + box(lowerBar, allocatableEnd, allocatableColor) +
		label(lowerBar+13, "#fff", "allocatable") +
		mark(capacityEnd, "stroke='"+markColor+"'", "dx='5' fill='"+markColor+"'") +
		mark(allocatableEnd, "stroke='#f2cc0c'", "dx='-5' text-anchor='end' fill='#f2cc0c'")
}

func box(y int, width, color string) string {
	return fmt.Sprintf(`<rect y='%d' width='%s' height='18' fill='%s'/>`, y, width, color)
}

func label(y int, color, words string) string {
	return fmt.Sprintf(`<text x='6' y='%d' fill='%s'>%s</text>`, y, color, words)
}

// svg has no size of its own, so that it fills its cell.
func svg(shapes ...string) string {
	const start = `<svg xmlns='http://www.w3.org/2000/svg' ` +
		`font-family='Inter,Helvetica,Arial,sans-serif' font-size='12'>`
	escape := strings.NewReplacer("%", "%25", "#", "%23", "<", "%3C", ">", "%3E")
	return "data:image/svg+xml," + escape.Replace(start+strings.Join(shapes, "")+"</svg>")
}

// pictureKey is the one thing to know about over 100%, with the picture's colours.
func pictureKey() text {
	key := func(color, words string) string {
		return fmt.Sprintf(
			`<span style="background:%s;color:#fff;padding:1px 6px;border-radius:2px">%s</span>`,
			color,
			words,
		)
	}
	return text{about: "How to read the picture below.", markdown: fmt.Sprintf(
		"A node's usage is %s + %s, and its capacity is %s + %s. "+
			"Usage is usually divided by allocatable alone, so a healthy node can read over 100%%.<br>"+
			"The yellow line is 100%% of allocatable, and the grey line is 100%% of capacity. "+
			"**Over 100%% is not in itself an emergency: read *In danger?* first.**",
		key(podsColor, "pods"), key(systemColor, "system"),
		key(allocatableColor, "allocatable"), key(reservedColor, "reserved"),
	)}
}
