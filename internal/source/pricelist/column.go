package pricelist

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// field is a part of a machine.Type. Its value is its usual heading.
type field string

const (
	nameField   field = "type"
	cpuField    field = "cpu"
	memoryField field = "memory"
	podsField   field = "pods"
	gpusField   field = "gpus"
	archField   field = "arch"
	priceField  field = "price"

	fieldNames = "type, cpu, memory, pods, gpus, arch and price"
)

var (
	requiredFields = []field{nameField, cpuField, memoryField}
	allFields      = []field{nameField, cpuField, memoryField, podsField, gpusField, archField, priceField}

	notInHeadings = regexp.MustCompile(`[^a-z0-9]+`)
	memoryHeading = regexp.MustCompile(`^(?:instance)?(?:memory|mem|ram)(?:size)?(?:in)?([kmgt]i?b?)?$`)
	unitInHeading = regexp.MustCompile(`[kmgt]i?b$`)
	priceHeading  = regexp.MustCompile(`price|cost|hourly|perhour|^(usd|eur|ondemand)|^(hour|hr)$`)
	// A price with one of these in its heading is read only if the user chooses it.
	monthlyHeading    = regexp.MustCompile(`month|mo$`)
	commitmentHeading = regexp.MustCompile(`reserved|savings|commit`)
	// otherUnitHeading is of a price for another length of time, or for a part of a machine.
	otherUnitHeading = regexp.MustCompile(`year|annual|week|day|daily|minute|second|cpu|core|gi?b|yr$`)

	headings = map[field][]string{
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
	// unit is what the heading says of the unit of memory, or of the period of a price.
	unit string
}

func plainHeading(heading string) string {
	return notInHeadings.ReplaceAllString(strings.ToLower(heading), "")
}

func columnOf(heading string) column {
	c, key := column{heading: strings.TrimSpace(heading)}, plainHeading(heading)
	if match := memoryHeading.FindStringSubmatch(key); match != nil {
		c.field, c.unit = memoryField, match[1]
	}
	if priceHeading.MatchString(key) && periodIn(key) == hour && !commitmentHeading.MatchString(key) {
		c.field, c.unit = priceField, hour
	}
	for f, known := range headings {
		if slices.Contains(known, key) {
			c.field = f
		}
	}
	return c
}

// periodIn is what the plain heading of a price says that it is for, or empty for what cannot be converted.
func periodIn(key string) string {
	switch {
	case monthlyHeading.MatchString(key):
		return month
	// A commitment's heading has its term, as in "Reserved 1 year", and that is not the period of the price.
	case otherUnitHeading.MatchString(key) && !commitmentHeading.MatchString(key):
		return ""
	}
	return hour
}

// Columns is the headings that the user chose for some fields. Its zero value chooses none.
type Columns struct{ chosen []column }

// Choose adds a choice that is written FIELD=HEADING. A field such as memory_gib also gives the unit.
func (c *Columns) Choose(text string) error {
	name, heading, _ := strings.Cut(text, "=")
	choice := columnOf(name)
	choice.heading = strings.TrimSpace(heading)
	switch {
	case choice.heading == "":
		return errors.New(`write it like "type=API Name"`)
	case choice.field == "":
		return fmt.Errorf("%q is none of %s", name, fieldNames)
	case indexOf(c.chosen, choice.field) >= 0:
		return fmt.Errorf("the %s has a column already", choice.field)
	case slices.ContainsFunc(c.chosen, choice.hasHeadingOf):
		return errors.New("that column is chosen for another field")
	case choice.field == memoryField:
		choice.unit = cmp.Or(choice.unit, unitInHeading.FindString(plainHeading(heading)))
	case choice.field == priceField:
		choice.unit = periodIn(plainHeading(heading))
	}
	c.chosen = append(c.chosen, choice)
	return nil
}

// hasHeadingOf overlooks case and spacing, for a heading may wrap inside its cell.
func (c column) hasHeadingOf(other column) bool {
	return slices.EqualFunc(strings.Fields(c.heading), strings.Fields(other.heading), strings.EqualFold)
}

// understand reads a row as headings. Of several for one field, the user's choice wins, and then the field's own name.
func (c Columns) understand(cells []string) []column {
	columns, isNamed := make([]column, len(cells)), map[field]bool{}
	for i, heading := range cells {
		columns[i] = columnOf(heading)
		if at := slices.IndexFunc(c.chosen, columns[i].hasHeadingOf); at >= 0 {
			columns[i].field, columns[i].unit = c.chosen[at].field, c.chosen[at].unit
		} else if indexOf(c.chosen, columns[i].field) >= 0 {
			columns[i].field = ""
		}
		isNamed[columns[i].field] = isNamed[columns[i].field] || columns[i].isNamedForField()
	}
	for i, column := range columns {
		if isNamed[column.field] && !column.isNamedForField() {
			columns[i].field = ""
		}
	}
	return columns
}

func (c column) isNamedForField() bool { return plainHeading(c.heading) == string(c.field) }

// check names every field that has no column or several, so that one more run settles them all.
func (c Columns) check(columns []column) error {
	var faults []string
	isMissing := false
	for _, f := range allFields {
		found, chosen := headingsFor(columns, f), indexOf(c.chosen, f)
		switch {
		case len(found) == 0 && chosen >= 0:
			faults, isMissing = append(faults, fmt.Sprintf("no column is headed %q, which --column names.",
				c.chosen[chosen].heading)), true
		case len(found) == 0 && slices.Contains(requiredFields, f):
			faults, isMissing = append(faults, fmt.Sprintf("no column is known to be the %s. "+
				"Choose one with --column %[1]s=HEADING.", f)), true
		case len(found) == 2 && strings.EqualFold(found[0], found[1]), len(found) > 1 && chosen >= 0:
			faults = append(faults, fmt.Sprintf("several columns are headed %q. Rename all but one.", found[0]))
		case len(found) > 1:
			faults = append(faults, fmt.Sprintf("each of %s could be the %s. Choose one with --column %[2]s=HEADING.",
				list(found), f))
		}
	}
	if isMissing {
		var all []string
		for _, column := range columns {
			all = append(all, column.heading)
		}
		faults = append(faults, "The headings are "+list(all)+".")
	}
	if faults != nil {
		return errors.New(strings.Join(faults, "\n"))
	}
	return nil
}

func indexOf(columns []column, f field) int {
	return slices.IndexFunc(columns, func(c column) bool { return c.field == f })
}

func headingsFor(columns []column, f field) []string {
	var found []string
	for _, c := range columns {
		if c.field == f && c.heading != "" {
			found = append(found, c.heading)
		}
	}
	return found
}

func list(headings []string) string {
	const most = 120
	var quoted []string
	for _, heading := range headings[:min(len(headings), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", heading))
	}
	if len(headings) > most {
		quoted = append(quoted, "and "+strconv.Itoa(len(headings)-most)+" more")
	}
	return strings.Join(quoted, ", ")
}
