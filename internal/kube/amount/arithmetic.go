package amount

import (
	"math"
	"math/bits"
)

// Add adds, stopping at the ends of int64.
func Add(a, b int64) int64 {
	sum := a + b
	switch {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return -math.MaxInt64
	}
	return sum
}

// Total is a running sum of non-negative amounts. It is 128 bits wide, so that
// taking a huge amount back out restores the exact sum of the rest.
type Total struct{ high, low uint64 }

// Add adds an amount, or takes back one added earlier if value is negative.
func (t *Total) Add(value int64) {
	var carry uint64
	t.low, carry = bits.Add64(t.low, uint64(value), 0)
	t.high += uint64(value>>63) + carry
}

// Value is the sum, or MaxInt64 if it is larger.
func (t Total) Value() int64 {
	if t.high != 0 || t.low > math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(t.low)
}

// Optional is an amount that may be unknown, which is not the same as zero.
type Optional struct {
	Value int64
	Known bool
}

// Some is a known amount.
func Some(value int64) Optional { return Optional{Value: value, Known: true} }

// Plus sums whichever of the two are known.
func (o Optional) Plus(other Optional) Optional {
	return Optional{Value: Add(o.Value, other.Value), Known: o.Known || other.Known}
}

// Ratio is a share in which 1 is 100%. It is unknown if its denominator is zero.
type Ratio struct {
	Value float64
	Known bool
}

// Over divides the amount by a whole.
func (o Optional) Over(whole int64) Ratio {
	if !o.Known || whole <= 0 {
		return Ratio{}
	}
	return Ratio{Value: float64(o.Value) / float64(whole), Known: true}
}

// Percent truncates in kubectl's order of operations, in which 290m of 1000m is 28%.
func (r Ratio) Percent() float64 { return math.Trunc(r.Value * 100) }

// Millicores rounds nanocores up, as kubectl top does.
func Millicores(nanocores int64) int64 {
	const perMillicore = 1_000_000
	return nanocores/perMillicore + min(nanocores%perMillicore, 1)
}

// Times multiplies two amounts that are not negative, and stops at the largest.
func Times(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}
