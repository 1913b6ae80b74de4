package config

import (
	"math"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// checker reads values and keeps the first fault, so that a list of rules reads as one.
// Text that is absent is no fault to it, unless a method says so.
type checker struct{ err error }

func (c *checker) require(holds bool, at place, format string, args ...any) {
	if !holds && c.err == nil {
		c.err = at.errorf(format, args...)
	}
}

func or[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// syntax holds text to one of Kubernetes' rules for names.
func (c *checker) syntax(at place, text, what string, faultsOf func(string) []string) {
	if faults := faultsOf(text); text != "" && len(faults) > 0 {
		cause, _, _ := strings.Cut(faults[0], " (e.g.")
		c.require(false, at, "%q is not %s: %s", text, what, cause)
	}
}

// name demands a name that can stand in a label, a URL and POOL/CLASS.
func (c *checker) name(at place, text string) {
	c.require(text != "", at, "is missing")
	c.require(
		len(validation.IsValidLabelValue(text)) == 0,
		at,
		"%q is not a name: use at most 63 letters, digits, '-', '_' and '.', and begin and end with a letter or digit",
		text,
	)
}

// labelKey demands the key of a label or a taint.
func (c *checker) labelKey(at place, text string) {
	c.require(text != "", at, "is missing")
	c.syntax(at, text, "a key", validation.IsQualifiedName)
}

func isDeviceName(text string) []string {
	// A quota counts no other kind of name, so it would limit nothing.
	if !strings.Contains(text, "/") || strings.Contains(text, corev1.ResourceDefaultNamespacePrefix) ||
		strings.HasPrefix(text, corev1.DefaultResourceRequestsPrefix) {
		return []string{"it must begin with a vendor's domain, as amd.com/gpu does"}
	}
	return validation.IsQualifiedName(text)
}

func isSystemClass(name string) bool { return strings.HasPrefix(name, "system-") }

func (c *checker) oneDefault(list place, what string, defaults []string) {
	c.require(len(defaults) > 0, list, "exactly one %s must have \"default: true\", and none has", what)
	c.require(
		len(defaults) < 2,
		list,
		"exactly one %s must have \"default: true\", not %s",
		what,
		strings.Join(defaults, " and "),
	)
}

func (c *checker) quantity(at place, text string) resource.Quantity {
	if text == "" {
		return resource.Quantity{}
	}
	quantity, err := amount.ParseQuantity(text)
	c.require(err == nil, at, "%w", err)
	c.require(quantity.Sign() >= 0, at, "%q is negative", text)
	c.require(amount.CPU.Of(quantity) < math.MaxInt64, at, "%q is too large", text)
	return quantity
}

func (c *checker) cpu(at place, text string) resource.Quantity {
	quantity := c.quantity(at, text)
	c.require(text == "" || quantity.Sign() > 0, at, "must be above 0")
	c.require(quantity.Cmp(amount.CPU.Quantity(amount.CPU.Of(quantity))) == 0, at, "%q is finer than 1m", text)
	return quantity
}

// size reads bytes. Platforms give them as bare gigabytes, which Kubernetes would take for a few bytes.
func (c *checker) size(at place, text string) resource.Quantity {
	quantity := c.quantity(at, text)
	c.require(text == "" || quantity.Sign() > 0, at, "must be above 0")
	c.require(text == "" || amount.Memory.Of(quantity) >= 1<<16, at,
		"%q is only %d bytes: give a unit such as Mi or Gi", text, amount.Memory.Of(quantity))
	return quantity
}

func (c *checker) count(at place, text string) resource.Quantity {
	quantity := c.quantity(at, text)
	whole := quantity.DeepCopy()
	c.require(whole.RoundUp(0), at, "%q is not a whole number", text)
	return quantity
}

// amounts reads the keys cpu and memory.
func (c *checker) amounts(at place, cpu, memory string) corev1.ResourceList {
	list := corev1.ResourceList{}
	if cpu != "" {
		list[corev1.ResourceCPU] = c.cpu(at.at("cpu"), cpu)
	}
	if memory != "" {
		list[corev1.ResourceMemory] = c.size(at.at("memory"), memory)
	}
	return list
}

// duration is nil if text is absent.
func (c *checker) duration(at place, text string) *time.Duration {
	if text == "" {
		return nil
	}
	duration, err := model.ParseDuration(text)
	c.require(err == nil, at, "%q is not a duration such as 30m, 1h30m or 7d", text)
	return new(time.Duration(duration))
}
