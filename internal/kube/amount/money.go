package amount

import (
	"math"
	"strconv"
	"strings"
)

// Money is a sum in billionths of the currency. It is an integer so that parts add up exactly.
type Money int64

const (
	billion = 1e9
	// maxMoney leaves room to add a few sums without overflow.
	maxMoney = 1e18
	// HoursPerMonth is the clouds' own convention: a twelfth of 365 days.
	HoursPerMonth = 730
)

// MoneyOf rounds a sum in the currency's own unit.
func MoneyOf(sum float64) Money { return Money(math.Round(max(min(sum*billion, maxMoney), -maxMoney))) }

// Float is the sum in the currency's own unit.
func (m Money) Float() float64 { return float64(m) / billion }

// Plus adds, stopping at the ends of int64.
func (m Money) Plus(other Money) Money { return Money(Add(int64(m), int64(other))) }

// HumanMonthly writes what a sum an hour comes to in a month. It never lets a small sum read as nothing.
func (m Money) HumanMonthly() string {
	switch sum := m.Float() * HoursPerMonth; {
	case sum == 0:
		return "0"
	case sum > 0 && sum < 0.005:
		return "<0.01"
	default:
		return strconv.FormatFloat(sum, 'f', 2, 64)
	}
}

// HumanMonthlyIn is HumanMonthly with a currency, which may be empty.
func (m Money) HumanMonthlyIn(currency string) string {
	return strings.TrimSpace(m.HumanMonthly() + " " + currency)
}

// Cost is what some nodes cost, or the requests of some pods.
type Cost struct {
	PerHour Money
	// Priced counts the nodes or pods that PerHour covers, and Unpriced those that it leaves out.
	// A pod that waits for a node is neither.
	Priced, Unpriced int64
}

// Known reports whether any of the nodes or pods has a price. If none has, PerHour is unknown rather than 0.
func (c Cost) Known() bool { return c.Priced > 0 }

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{
		PerHour: c.PerHour.Plus(other.PerHour), Priced: c.Priced + other.Priced, Unpriced: c.Unpriced + other.Unpriced,
	}
}
