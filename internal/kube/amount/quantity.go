package amount

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Kubernetes' parser works in arbitrary precision, so "1e-999999999" would run for minutes.
const (
	maxQuantityLength = 64
	maxExponent       = 99
)

// ParseQuantity parses a Kubernetes quantity in bounded time.
func ParseQuantity(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxQuantityLength {
		return resource.Quantity{}, fmt.Errorf("%.20q... is too long for a quantity", text)
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(text[at+1:], 10, 64)
		if exponent > maxExponent || exponent < -maxExponent {
			return resource.Quantity{}, fmt.Errorf("the exponent of %q is out of range", text)
		}
	}
	quantity, err := resource.ParseQuantity(text)
	// The parser reads a bare suffix, such as "Gi", as zero.
	if err != nil || !strings.ContainsAny(text, "0123456789") {
		return resource.Quantity{}, fmt.Errorf("%q is not a quantity such as 500m, 2 or 4Gi", text)
	}
	return quantity, nil
}

// Parse reads an amount that a user wrote. It refuses a negative one.
func (r Resource) Parse(text string) (int64, error) {
	quantity, err := ParseQuantity(text)
	if err != nil {
		return 0, err
	}
	if quantity.Sign() < 0 {
		return 0, fmt.Errorf("%q is negative", text)
	}
	return r.Of(quantity), nil
}

// Of converts a quantity as the scheduler does: cpu up to a millicore, the rest up to a whole unit.
func (r Resource) Of(quantity resource.Quantity) int64 {
	if r == CPU {
		return Scaled(quantity, resource.Milli)
	}
	return Scaled(quantity, 0)
}

// Scaled rounds a quantity up to a power of ten, and holds it between 0 and MaxInt64.
func Scaled(quantity resource.Quantity, scale resource.Scale) int64 {
	if quantity.Sign() <= 0 {
		return 0
	}
	// ScaledValue wraps silently. The estimate keeps the exact comparison off the common path.
	switch estimate := quantity.AsApproximateFloat64() * math.Pow10(-int(scale)); {
	case estimate < 9e18:
	case estimate > 1e19, quantity.Cmp(*resource.NewScaledQuantity(math.MaxInt64, scale)) >= 0:
		return math.MaxInt64
	}
	return quantity.ScaledValue(scale)
}

// Quantity converts an amount back, exactly.
func (r Resource) Quantity(value int64) resource.Quantity {
	switch {
	case r == CPU:
		return *resource.NewMilliQuantity(value, resource.DecimalSI)
	case r.IsBytes():
		return *resource.NewQuantity(value, resource.BinarySI)
	}
	return *resource.NewQuantity(value, resource.DecimalSI)
}
