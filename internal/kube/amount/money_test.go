package amount

import "testing"

func TestMoneyIsWrittenForAnHourAndAMonth(t *testing.T) {
	for sum, want := range map[float64][2]string{
		0:        {"0", "0"},
		0.192:    {"0.1920", "140.16"},
		12.5:     {"12.50", "9125.00"},
		-0.07:    {"-0.0700", "-51.10"},
		0.00002:  {"<0.0001", "0.01"},
		0.000001: {"<0.0001", "<0.01"},
	} {
		if got := [2]string{MoneyOf(sum).Human(), MoneyOf(sum).HumanMonthly()}; got != want {
			t.Errorf("%g: got %q, want %q", sum, got, want)
		}
	}
}
