package amount

import "testing"

func TestAnHoursMoneyIsWrittenForAMonth(t *testing.T) {
	for sum, want := range map[float64]string{
		0: "0", 0.192: "140.16", 12.5: "9125.00", -0.07: "-51.10", 0.00002: "0.01", 0.000001: "<0.01",
	} {
		if got := MoneyOf(sum).HumanMonthly(); got != want {
			t.Errorf("%g: got %q, want %q", sum, got, want)
		}
	}
}
