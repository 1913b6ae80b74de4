package amount

import (
	"math"
	"strconv"
	"strings"
)

// Unknown stands in for a figure that we do not have.
const Unknown = "-"

// Human writes an amount briefly: cpu exactly (250m, 1930m, 15.89, 4), bytes to about three digits (5.55Gi).
func (r Resource) Human(value int64) string {
	switch {
	case r == CPU && value%1000 != 0 && value > -10_000 && value < 10_000:
		return strconv.FormatInt(value, 10) + "m"
	case r.IsBytes():
		return humanBytes(float64(value))
	case r == CPU:
		return strconv.FormatFloat(r.InBaseUnit(value), 'f', -1, 64)
	}
	return strconv.FormatInt(value, 10)
}

func humanBytes(value float64) string {
	suffixes := []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	for math.Abs(value) >= 1024 {
		value, suffixes = value/1024, suffixes[1:]
	}
	decimals := 2
	switch {
	case math.Abs(value) >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64) + suffixes[0]
	case math.Abs(value) >= 10:
		decimals = 1
	}
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".") + suffixes[0]
}

// Exact writes an amount as a quantity that Kubernetes reads back without loss.
func (r Resource) Exact(value int64) string {
	quantity := r.Quantity(value)
	return quantity.String()
}

// Human writes the amount as Resource.Human does, or Unknown.
func (o Optional) Human(r Resource) string {
	if !o.Known {
		return Unknown
	}
	return r.Human(o.Value)
}

// String writes the percentage as kubectl prints it, or Unknown.
func (r Ratio) String() string {
	if !r.Known {
		return Unknown
	}
	return strconv.FormatFloat(r.Percent(), 'f', 0, 64) + "%"
}
