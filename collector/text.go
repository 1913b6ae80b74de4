package collector

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const flushBytes = 256 << 10

// WriteText streams one scrape in Prometheus' text format. It yields the same series as
// Collect, but a registry would build, check and sort them all in memory first.
func (c *Collector) WriteText(w io.Writer) error {
	snapshot := c.read()
	text := &textWriter{out: w, buffer: make([]byte, 0, flushBytes+1024)}
	out := newSamples(escaped, text.sample)
	out.onSubject = func(labels []string) { text.subjectLabels, text.template = len(labels), text.template[:0] }
	for _, f := range c.families {
		text.begin(f)
		out.about()
		f.each(&snapshot, out)
		if text.err != nil {
			return text.err
		}
	}
	text.flush()
	return text.err
}

type textWriter struct {
	out    io.Writer
	buffer []byte
	err    error

	name string
	// heading is written before the family's first sample, so that a family with none is absent.
	heading string
	columns []column

	// template is what the lines about one subject have in common, and gaps where each has its own label values.
	// It is empty until the subject has a sample, whose first subjectLabels values are the subject's.
	subjectLabels int
	template      []byte
	gaps          []gap
}

// column is one label of the family, in the alphabetical order in which labels are written.
type column struct {
	// index is the label's place in a sample, and opening the text before its value.
	index   int
	opening string
}

// gap is the place in the template for the label value that has this index in a sample.
type gap struct{ at, index int }

func (t *textWriter) begin(f family) {
	t.name = f.name
	t.heading = "# HELP " + f.name + " " + f.help + "\n# TYPE " + f.name + " gauge\n"
	t.columns = t.columns[:0]
	for i, label := range f.labels {
		t.columns = append(t.columns, column{index: i, opening: `",` + label + `="`})
	}
	slices.SortFunc(t.columns, func(a, b column) int { return cmp.Compare(f.labels[a.index], f.labels[b.index]) })
	if len(t.columns) > 0 {
		t.columns[0].opening = "{" + t.columns[0].opening[2:]
	}
}

func (t *textWriter) makeTemplate(labels []string) {
	template, gaps := t.template[:0], t.gaps[:0]
	template = append(template, t.name...)
	for _, c := range t.columns {
		template = append(template, c.opening...)
		if c.index < len(labels) {
			template = append(template, labels[c.index]...)
		} else {
			gaps = append(gaps, gap{at: len(template), index: c.index})
		}
	}
	if len(t.columns) > 0 {
		template = append(template, '"', '}')
	}
	template = append(template, ' ')
	t.template, t.gaps = template, gaps
}

func (t *textWriter) sample(value float64, labels []string) {
	if t.heading != "" {
		t.buffer, t.heading = append(t.buffer, t.heading...), ""
	}
	if len(t.template) == 0 {
		t.makeTemplate(labels[:t.subjectLabels])
	}
	buffer, written := t.buffer, 0
	for _, g := range t.gaps {
		buffer = append(append(buffer, t.template[written:g.at]...), escaped(labels[g.index])...)
		written = g.at
	}
	t.buffer = append(appendValue(append(buffer, t.template[written:]...), value), '\n')
	if len(t.buffer) >= flushBytes {
		t.flush()
	}
}

func (t *textWriter) flush() {
	if t.err == nil {
		_, t.err = t.out.Write(t.buffer)
	}
	t.buffer = t.buffer[:0]
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// isOrdinary marks the bytes that stand for themselves in a label's value.
var isOrdinary = func() (table [256]bool) {
	for c := '#'; c < 0x80; c++ {
		table[c] = c != '\\'
	}
	return table
}()

func escaped(label string) string {
	for i := range len(label) {
		if !isOrdinary[label[i]] {
			return labelEscaper.Replace(validText(label))
		}
	}
	return label
}

// appendValue writes whole numbers in full, so that a count of bytes reads as one.
func appendValue(buffer []byte, value float64) []byte {
	if whole := int64(value); math.Abs(value) < 1<<53 && float64(whole) == value {
		return strconv.AppendInt(buffer, whole, 10)
	}
	return strconv.AppendFloat(buffer, value, 'g', -1, 64)
}
