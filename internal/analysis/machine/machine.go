// Package machine reads the machine types that a user wants compared: a size on the command line, or a CSV.
package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Type is a machine as a price list gives it.
type Type struct {
	Name string
	// Arch is in Kubernetes' spelling, or empty.
	Arch string
	// CPU is in millicores, and Memory is the nominal size in bytes.
	CPU, Memory int64
	// MaxPods is 0 if it is not given.
	MaxPods, GPUs int64
	// Price is for an hour, and nil if it is not given.
	Price *amount.Money
}

// field is a part of a Type. Its value is its usual heading.
type field string

const (
	nameField   field = "type"
	cpuField    field = "cpu"
	memoryField field = "memory"
	podsField   field = "pods"
	gpusField   field = "gpus"
	archField   field = "arch"
	priceField  field = "price"
)

var (
	notInHeadings = regexp.MustCompile(`[^a-z0-9]+`)
	memoryHeading = regexp.MustCompile(`^(?:instance)?(?:memory|mem|ram)(?:size)?(?:in)?([kmgt]i?b?)?$`)
	priceHeading  = regexp.MustCompile(`price|cost|hourly|perhour|^(usd|eur|ondemand)|^(hour|hr)$`)
	otherPrice    = regexp.MustCompile(`month|year|annual|week|day|daily|minute|second|cpu|core|gi?b|mo$|yr$`)
	headings      = map[field][]string{
		nameField: {"type", "name", "instancetype", "instance", "machinetype", "machine", "apiname", "size", "sku"},
		cpuField:  {"cpu", "cpus", "vcpu", "vcpus", "cores", "cpucores", "numberofcores", "guestcpus"},
		podsField: {"pods", "maxpods", "podlimit"},
		gpusField: {"gpus", "gpu", "gpucount"},
		archField: {"arch", "architecture"},
	}
)

// column is a heading, understood.
type column struct {
	heading string
	// field is empty for a column that is not read.
	field field
	// unit is what the heading says memory is in.
	unit string
}

func plainHeading(heading string) string {
	return notInHeadings.ReplaceAllString(strings.ToLower(heading), "")
}

func (c column) isNamedForField() bool { return plainHeading(c.heading) == string(c.field) }

func columnOf(heading string) column {
	c, key := column{heading: strings.TrimSpace(heading)}, plainHeading(heading)
	if match := memoryHeading.FindStringSubmatch(key); match != nil {
		c.field, c.unit = memoryField, match[1]
	}
	if priceHeading.MatchString(key) && !otherPrice.MatchString(key) {
		c.field = priceField
	}
	for f, known := range headings {
		if slices.Contains(known, key) {
			c.field = f
		}
	}
	return c
}

// ParseSize reads a type such as "cpu=8,memory=32Gi,price=0.38". Its keys are a CSV's headings.
func ParseSize(text string) (Type, error) {
	var t Type
	var given []field
	for pair := range strings.SplitSeq(text, ",") {
		key, value, isPair := strings.Cut(pair, "=")
		c := columnOf(key)
		switch {
		case !isPair:
			return t, errors.New("write it like cpu=8,memory=32Gi")
		case c.field == "":
			return t, fmt.Errorf("%q is none of cpu, memory, pods, gpus, price, arch and type", key)
		case slices.Contains(given, c.field):
			return t, fmt.Errorf("%s is given twice: use one --size for each machine", c.field)
		}
		given = append(given, c.field)
		if err := t.set(c, strings.TrimSpace(value), '.'); err != nil {
			return t, err
		}
	}
	if t.CPU == 0 || t.Memory == 0 {
		return t, errors.New("it needs both cpu and memory, like cpu=8,memory=32Gi")
	}
	t.Name = cmp.Or(t.Name, NameOf(t.CPU, t.Memory))
	return t, nil
}

// NameOf stands in for the name of a type that has none, as in 8x32Gi.
func NameOf(cpu, memory int64) string {
	return amount.CPU.Human(cpu) + "x" + amount.Memory.Human(memory)
}

// set reads one cell. decimalMark is 0 if nothing tells whether that is a point or a comma.
func (t *Type) set(c column, text string, decimalMark byte) (err error) {
	isBlank := slices.Contains([]string{"", "-", "–", "—", "n/a", "na", "#n/a", "null", "none", "unavailable"},
		strings.ToLower(text))
	switch {
	case isBlank && (c.field == cpuField || c.field == memoryField || c.field == nameField):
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
		t.Price, err = parsePrice(text, decimalMark)
	}
	if err != nil {
		return fmt.Errorf("%s %.40q %w", c.heading, text, err)
	}
	return nil
}

func archOf(text string) string {
	switch plainHeading(text) {
	case "x8664", "x64", "x86":
		return "amd64"
	case "aarch64", "arm":
		return "arm64"
	}
	return strings.ToLower(text)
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
		return 0, errors.New("has no unit: write it like 16Gi, or name the column memory_gib or memory_mib")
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

var hourlyUnit = regexp.MustCompile(`^(\p{Sc}|[a-z]{3})? ?(hourly|(/|per |an )(h|hr|hour))?$`)

func parsePrice(text string, decimalMark byte) (*amount.Money, error) {
	price, unit, err := parseNumber(text, decimalMark)
	switch {
	case err != nil:
		return nil, err
	case !hourlyUnit.MatchString(unit) || price > 1e7:
		return nil, errors.New("is not a price for an hour")
	}
	return new(amount.MoneyOf(price)), nil
}
