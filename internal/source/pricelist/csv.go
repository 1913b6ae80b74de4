// Package pricelist reads the machine types that a user wants compared: a vendor's CSV, or a size on the command line.
package pricelist

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
)

const (
	mostBytes = 8 << 20
	mostTypes = 10_000
	// mostTitleRows is how far down the headings are looked for.
	mostTitleRows = 20
)

// row is a record with its cells trimmed.
type row struct {
	line  int
	cells []string
}

// table is a CSV whose headings have been found.
type table struct {
	reader  *csv.Reader
	header  row
	columns []column
	// unread has the rows that may be machines, and notes those that are not.
	unread, notes tally
}

// tally counts the rows that have something in common, and describes the first.
type tally struct {
	count, line int
	detail      string
}

func (t *tally) add(line int, detail string) {
	if t.count == 0 || line < t.line {
		t.line, t.detail = line, detail
	}
	t.count++
}

func (t tally) report(warn func(string), what string) {
	if t.count > 0 {
		warn(fmt.Sprintf("%s: %d, the first on line %d (%s)", what, t.count, t.line, t.detail))
	}
}

// ReadCSV reads a list of types. It needs columns for the type, cpu and memory. It skips the columns that it does not
// know, and warns of the rows that it cannot read.
func (c Columns) ReadCSV(raw io.Reader, warn func(string)) ([]machine.Type, error) {
	text := transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, mostBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > mostBytes:
		return nil, fmt.Errorf("larger than the limit of %d MiB", mostBytes>>20)
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("not text: save it as CSV in UTF-8")
	}
	// Excel for the Mac still offers lines that end in CR.
	t := c.findTable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if t == nil {
		return nil, errors.New("there are no headings: they should be like type,cpu,memory_gib,pods,price")
	}
	if err := c.check(t.columns); err != nil {
		return nil, fmt.Errorf("line %d: %w", t.header.line, err)
	}
	rows, err := t.readRows()
	if err != nil {
		return nil, err
	}
	listed := t.parse(rows)
	switch {
	case len(listed) == 0 && t.unread.count > 0:
		return nil, fmt.Errorf("no row can be read; line %d: %s", t.unread.line, t.unread.detail)
	case len(listed) == 0:
		return nil, errors.New("there is no machine under the headings")
	}
	t.unread.report(warn, "rows that cannot be read are left out")
	t.notes.report(warn, "rows that are no machine are left out")
	return t.typesOf(listed, warn), nil
}

// findTable looks, under each delimiter, for the first row that names all that is needed. Failing that it returns the
// likeliest, for its headings to be shown, or nil if there is no row.
func (c Columns) findTable(text string) *table {
	var best *table
	bestFound := -1
	for _, delimiter := range ",;\t|" {
		t := &table{reader: csv.NewReader(strings.NewReader(text))}
		t.reader.Comma, t.reader.FieldsPerRecord, t.reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
		for range mostTitleRows {
			t.header, _ = t.next() // a title need not be CSV
			t.columns = c.understand(t.header.cells)
			isLacking := func(f field) bool { return indexOf(t.columns, f) < 0 }
			switch found := len(slices.DeleteFunc(slices.Clone(requiredFields), isLacking)); {
			case found == len(requiredFields):
				return t
			case len(t.columns) == 0:
			case found > bestFound, found == bestFound && len(t.columns) > len(best.columns):
				best, bestFound = new(*t), found
			}
		}
	}
	return best
}

func (t *table) next() (row, error) {
	cells, err := t.reader.Read()
	if err != nil {
		return row{}, err
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	line, _ := t.reader.FieldPos(0)
	return row{line, cells}, nil
}

// readRows leaves out what a sheet has beside its data: empty rows, the headings again, a total and notes.
func (t *table) readRows() ([]row, error) {
	var rows []row
	for {
		r, err := t.next()
		filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
		broken, isBroken := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case len(rows)+t.unread.count > mostTypes:
			return nil, fmt.Errorf("more than the limit of %d types", mostTypes)
		case isBroken && broken.StartLine == broken.Line:
			t.unread.add(broken.Line, broken.Err.Error())
		case err != nil:
			return nil, err // an open quote has swallowed other rows, so they cannot be counted
		case len(filled) == 0, slices.Equal(r.cells, t.header.cells):
		case len(filled) == 1, strings.HasPrefix(filled[0], "#"), isTotal(filled[0]):
			t.notes.add(r.line, fmt.Sprintf("%.40q", filled[0]))
		case len(r.cells) > len(t.columns):
			t.unread.add(r.line, fmt.Sprintf("%d cells under %d headings: is a %q in a cell without quotes?",
				len(r.cells), len(t.columns), t.reader.Comma))
		case t.isGarbled(r):
			return nil, fmt.Errorf("line %d is not UTF-8: save the file as CSV in UTF-8", r.line)
		case len(rows) == mostTypes:
			return nil, fmt.Errorf("line %d: more than the limit of %d types", r.line, mostTypes)
		default:
			rows = append(rows, r)
		}
	}
}

// isGarbled looks only at the cells that are read.
func (t *table) isGarbled(r row) bool {
	for i, cell := range r.cells {
		if t.columns[i].field != "" && strings.ContainsRune(cell, utf8.RuneError) {
			return true
		}
	}
	return false
}

func isTotal(cell string) bool {
	return slices.Contains([]string{"total", "totals", "subtotal", "grandtotal", "sum"}, plainHeading(cell))
}

func (r row) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

// decimalMark is the mark that the numbers show to be the decimal one. Where commas divide cells, a point is usual.
func (t *table) decimalMark(rows []row) byte {
	for _, f := range []field{priceField, memoryField, cpuField} {
		at := indexOf(t.columns, f)
		for _, r := range rows {
			if mark := decimalMarkOf(r.cell(at)); mark != 0 {
				return mark
			}
		}
	}
	hasComma := func(r row) bool { return strings.Contains(r.cell(indexOf(t.columns, priceField)), ",") }
	if t.reader.Comma == ',' && !slices.ContainsFunc(rows, hasComma) {
		return '.'
	}
	return 0
}

// listing is a type, with the row that it came from.
type listing struct {
	machine.Type
	row
}

// parse leaves out every row of a type that is listed with different figures, for nothing tells which is right.
func (t *table) parse(rows []row) []listing {
	var names []string
	byName, decimalMark := map[string][]listing{}, t.decimalMark(rows)
	var read []int
	for i, c := range t.columns {
		if c.field != "" {
			read = append(read, i)
		}
	}
	for _, r := range rows {
		l := listing{row: r}
		var err error
		for _, i := range read {
			err = cmp.Or(err, t.columns[i].read(&l.Type, r.cell(i), decimalMark))
		}
		if err != nil {
			t.unread.add(r.line, err.Error())
			continue
		}
		if byName[l.Name] == nil {
			names = append(names, l.Name)
		}
		byName[l.Name] = append(byName[l.Name], l)
	}
	var listed []listing
	for _, name := range names {
		all := byName[name]
		other := slices.IndexFunc(all, func(l listing) bool { return !reflect.DeepEqual(l.Type, all[0].Type) })
		if other < 0 {
			listed = append(listed, all[0])
			continue
		}
		detail := fmt.Sprintf("%.40q is on line %d too, with other figures: keep one, or rename one",
			name, all[other].line)
		for _, l := range all {
			t.unread.add(l.line, detail)
		}
	}
	return listed
}

// typesOf says which prices and architectures the types go without.
func (t *table) typesOf(listed []listing, warn func(string)) []machine.Type {
	var types []machine.Type
	var free, unknownArch tally
	archAt := indexOf(t.columns, archField)
	for _, l := range listed {
		// Vendors write 0 for a type that a region does not offer.
		if l.Price != nil && *l.Price == 0 {
			l.Price = nil
			free.add(l.line, fmt.Sprintf("%.40q", l.Name))
		}
		if arch := l.cell(archAt); arch != "" && l.Arch == "" {
			unknownArch.add(l.line, fmt.Sprintf("%.40q", arch))
		}
		types = append(types, l.Type)
	}
	free.report(warn, "prices of 0 are read as no price")
	unknownArch.report(warn, "types whose architecture is not understood")
	if others := headingsFor(t.columns, ""); others != nil && indexOf(t.columns, priceField) < 0 {
		warn("no column is read as the price. If one of " + list(others) + " is, choose it with --column price=HEADING")
	}
	return types
}
