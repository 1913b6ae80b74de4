package reservation

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A FieldError says which field of a [PolicySpec] or [KubeletConfig] is wrong.
type FieldError struct {
	// Field is a path in lower camel case, such as "kube.memory.tiers[1].upTo".
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// fieldParser parses one field after another and keeps the first error.
type fieldParser struct{ err error }

func (f *fieldParser) fail(field string, err error) {
	if f.err == nil && err != nil {
		f.err = &FieldError{Field: field, Err: err}
	}
}

// amount reads an empty field as 0.
func (f *fieldParser) amount(field, text string, parse func(string) (int64, error)) int64 {
	if text == "" {
		return 0
	}
	value, err := parse(text)
	f.fail(field, err)
	return value
}

func (f *fieldParser) threshold(field, text string, ifEmpty threshold, parse func(string) (int64, error)) threshold {
	if text == "" {
		return ifEmpty
	}
	value, err := parseThreshold(text, parse)
	f.fail(field, err)
	return value
}

// Kubernetes' parser takes time and memory in proportion to an exponent's value.
var longExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func parseMillis(text string) (int64, error) { return parseQuantity(text, resource.Milli) }

func parseBytes(text string) (int64, error) { return parseQuantity(text, 0) }

// parseQuantity rounds down. A reservation of 1.1Gi leaves a fractional
// allocatable, which Kubernetes rounds up.
func parseQuantity(text string, scale resource.Scale) (int64, error) {
	if len(text) > 64 || longExponent.MatchString(text) {
		return 0, fmt.Errorf("%.40q is out of range", text)
	}
	quantity, err := resource.ParseQuantity(text)
	switch {
	case err != nil || !strings.ContainsAny(text, "0123456789"): // the parser reads a bare "Gi" as 0
		return 0, fmt.Errorf("%q is not a quantity such as 500m or 1Gi", text)
	case quantity.Sign() < 0:
		return 0, fmt.Errorf("%q is negative", text)
	case quantity.Cmp(*resource.NewScaledQuantity(unbounded, scale)) >= 0:
		return 0, fmt.Errorf("%q is out of range", text)
	}
	value := quantity.ScaledValue(scale)
	if quantity.Cmp(*resource.NewScaledQuantity(value, scale)) < 0 {
		value--
	}
	return value, nil
}
