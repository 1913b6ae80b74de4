package pricelist

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
)

// read takes one cell into a type. decimalMark is 0 if nothing tells whether that is a point or a comma.
func (c column) read(t *machine.Type, text string, decimalMark byte) (err error) {
	isBlank := slices.Contains([]string{"", "-", "–", "—", "n/a", "na", "#n/a", "null", "none", "unavailable"},
		strings.ToLower(text))
	switch {
	case isBlank && slices.Contains(requiredFields, c.field):
		return fmt.Errorf("%s has no value", c.heading)
	case isBlank:
		return nil
	}
	switch c.field {
	case nameField:
		t.Name = text
	case archField:
		t.Arch = archOf(text)
	case cpuField:
		t.CPU, err = parseCPU(text, decimalMark)
	case memoryField:
		t.Memory, err = parseMemory(text, c.unit, decimalMark)
	case podsField:
		t.MaxPods, err = parseCount(text, 1)
	case gpusField:
		t.GPUs, err = parseCount(text, 0)
	case priceField:
		t.Price, err = parsePrice(text, c.unit, decimalMark)
	}
	if err != nil {
		return fmt.Errorf("%s %.40q %w", c.heading, strings.Join(strings.Fields(text), " "), err)
	}
	return nil
}

var (
	armWords   = regexp.MustCompile(`\b(arm(64|v8)?|aarch64|graviton\d?|ampere)(\b|_)`)
	x86Words   = regexp.MustCompile(`\b(amd(64)?|x86|x8664|x64|intel)(\b|_)`)
	otherWords = regexp.MustCompile(`\b(ppc64le|s390x|riscv64|loong64)\b`)
)

// archOf is empty unless the text names one architecture. "64-bit" names none: AWS writes it for Graviton too.
func archOf(text string) string {
	text = strings.ToLower(text)
	switch isARM, isX86 := armWords.MatchString(text), x86Words.MatchString(text); {
	case isARM && !isX86:
		return "arm64"
	case isX86 && !isARM:
		return "amd64"
	}
	return otherWords.FindString(text)
}

func parseCPU(text string, decimalMark byte) (int64, error) {
	const mostCores = 10_000
	cores, unit, err := parseNumber(text, decimalMark)
	if unit == "m" {
		cores, unit = cores/1000, ""
	}
	switch {
	case err != nil:
		return 0, err
	case unit != "" && columnOf(unit).field != cpuField && unit != "core", cores < 0.1, cores > mostCores:
		return 0, errors.New("is not a number of cores, such as 4")
	}
	return int64(math.Round(cores * 1000)), nil
}

// parseMemory reads GB as GiB, since that is how machines are sold.
func parseMemory(text, headingUnit string, decimalMark byte) (int64, error) {
	const least, most = 64 << 20, 1 << 48
	_, unit, err := parseNumber(text, '.')
	if err != nil {
		return 0, err
	}
	unit = strings.TrimSuffix(strings.TrimSuffix(cmp.Or(unit, headingUnit), "b"), "i")
	power := slices.Index([]string{"k", "m", "g", "t"}, unit)
	if power < 0 {
		return 0, errors.New("has no unit: write it like 16Gi, or give the unit with --column memory_gib=HEADING")
	}
	// Nobody gives a machine's KiB or MiB to three decimals, so there the mark divides thousands.
	if power < 2 && isAmbiguous(text) {
		text = withoutMarks(text)
	}
	size, _, err := parseNumber(text, decimalMark)
	if err != nil {
		return 0, err
	}
	bytes := size * math.Pow(1024, float64(power+1))
	if bytes < least || bytes > most {
		return 0, errors.New("is no machine's memory: is its unit right?")
	}
	return int64(bytes), nil
}

func parseCount(text string, least float64) (int64, error) {
	if isAmbiguous(text) && !strings.HasSuffix(text, "000") {
		text = withoutMarks(text)
	}
	count, unit, err := parseNumber(text, '.')
	if err != nil || unit != "" || count != math.Trunc(count) || count < least || count > math.MaxInt32 {
		return 0, fmt.Errorf("is not a whole number from %g up", least)
	}
	return int64(count), nil
}

// The periods that a price may be for.
const hour, month = "hour", "month"

var priceUnit = regexp.MustCompile(
	`^(?:\p{Sc}|[a-z]{3})? ?(?:(hourly|(?:/ ?|per |an )(?:h|hr|hour))|(monthly|(?:/ ?|per |a )(?:mo|month)))?$`)

// parsePrice gives the price of an hour. The period that the cell names counts before that of its heading.
func parsePrice(text, period string, decimalMark byte) (*amount.Money, error) {
	price, unit, err := parseNumber(text, decimalMark)
	if err != nil {
		return nil, err
	}
	switch match := priceUnit.FindStringSubmatch(unit); {
	case match == nil || price > 1e7:
		period = ""
	case match[1] != "":
		period = hour
	case match[2] != "":
		period = month
	}
	switch period {
	case hour:
		return new(amount.MoneyOf(price)), nil
	case month:
		return new(amount.MoneyOf(price / amount.HoursPerMonth)), nil
	}
	return nil, errors.New("is not one machine's price for an hour or a month")
}
