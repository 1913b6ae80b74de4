package pricelist

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	// numberPattern is a currency, digits with their marks, an exponent and a unit.
	numberPattern = regexp.MustCompile(
		`^(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3})?\pZ*\+?([.,]?\d(?:[\d.,'’\pZ]*\d)?)([eE][-+]?\d{1,2})?\pZ*(\D*)$`)
	// ambiguousDigits is a thousand and more in some countries, and a fraction in others.
	ambiguousDigits = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	wholePart       = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.,'’\pZ]\d{2,3})*[.,'’\pZ]\d{3})$`)
	notDigits       = regexp.MustCompile(`\D`)

	errNotANumber = errors.New("is not a number")
)

func digitsOf(text string) string {
	if match := numberPattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func isAmbiguous(text string) bool { return ambiguousDigits.MatchString(digitsOf(text)) }

func withoutMarks(text string) string { return strings.NewReplacer(".", "", ",", "").Replace(text) }

// decimalMarkOf is the mark that a cell can only be using for decimals, or 0.
func decimalMarkOf(text string) byte {
	digits := digitsOf(text)
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 || isAmbiguous(digits) || strings.IndexByte(digits, digits[last]) != last {
		return 0
	}
	return digits[last]
}

// parseNumber reads a number as a spreadsheet shows it, and returns what follows it in lower case.
// The file's decimalMark is needed only for a number such as 1,234.
func parseNumber(text string, decimalMark byte) (value float64, unit string, err error) {
	match := numberPattern.FindStringSubmatch(text)
	switch {
	case match == nil:
		return 0, "", errNotANumber
	case !isAmbiguous(text):
		decimalMark = decimalMarkOf(text)
	case decimalMark == 0:
		return 0, "", errors.New("could have decimals or thousands: leave the mark out, or add a fourth decimal")
	}
	whole, fraction, _ := strings.Cut(match[1], string(decimalMark))
	value, err = strconv.ParseFloat(notDigits.ReplaceAllString(whole, "")+"."+fraction+match[2], 64)
	if err != nil || !wholePart.MatchString(whole) {
		return 0, "", errNotANumber
	}
	return value, strings.ToLower(match[3]), nil
}
