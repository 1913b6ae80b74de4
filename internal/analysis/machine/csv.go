package machine

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
}

// ReadCSV reads a list of types. It needs columns for the type, cpu and memory, and skips those that it does not know.
func ReadCSV(raw io.Reader, warn func(string)) ([]Type, error) {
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
	t, err := findTable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return nil, err
	}
	if err := t.chooseColumns(warn); err != nil {
		return nil, fmt.Errorf("line %d: %w", t.header.line, err)
	}
	rows, err := t.readRows(warn)
	if err != nil {
		return nil, err
	}
	return t.parse(rows)
}

// findTable looks, under each delimiter, for the row that names the most of what is needed.
func findTable(text string) (*table, error) {
	needed := []field{nameField, cpuField, memoryField}
	missing := needed
	for _, delimiter := range ",;\t|" {
		t := &table{reader: csv.NewReader(strings.NewReader(text))}
		t.reader.Comma, t.reader.FieldsPerRecord, t.reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
		for range mostTitleRows {
			t.header, _ = t.next() // a title need not be CSV
			t.columns = nil
			for _, heading := range t.header.cells {
				t.columns = append(t.columns, columnOf(heading))
			}
			lacking := slices.DeleteFunc(slices.Clone(needed), func(f field) bool { return t.indexOf(f) >= 0 })
			if len(lacking) == 0 {
				return t, nil
			}
			if len(lacking) < len(missing) {
				missing = lacking
			}
		}
	}
	return nil, fmt.Errorf("no column is headed %s: the headings should be like type,cpu,memory_gib,pods,price",
		missing[0])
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

func (t *table) indexOf(f field) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.field == f })
}

// chooseColumns leaves one column to each field. Of several, only the field's own name settles which.
func (t *table) chooseColumns(warn func(string)) error {
	isNamed := map[field]bool{}
	for _, c := range t.columns {
		isNamed[c.field] = isNamed[c.field] || c.isNamedForField()
	}
	for i := range t.columns {
		c := &t.columns[i]
		switch {
		case c.field == "":
		case isNamed[c.field] && !c.isNamedForField():
			c.field = ""
		case t.indexOf(c.field) < i:
			return fmt.Errorf("both %q and %q could be the %s: head only the one to use %[3]s",
				t.columns[t.indexOf(c.field)].heading, c.heading, c.field)
		}
	}
	isPrice := func(c column) bool { return priceHeading.MatchString(plainHeading(c.heading)) }
	at := slices.IndexFunc(t.columns, isPrice)
	if at >= 0 && t.indexOf(priceField) < 0 {
		warn(fmt.Sprintf("column %q is not read: a price must be for one machine and one hour", t.columns[at].heading))
	}
	return nil
}

// readRows leaves out what a sheet has beside its data: empty rows, the headings again, a total and notes.
func (t *table) readRows(warn func(string)) ([]row, error) {
	var rows, notes []row
	for {
		r, err := t.next()
		filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
		switch {
		case errors.Is(err, io.EOF):
			if len(notes) > 0 {
				warn(fmt.Sprintf("rows that are no machine are left out: %d, the first on line %d (%.40q)",
					len(notes), notes[0].line, notes[0].cells[0]))
			}
			return rows, nil
		case err != nil:
			return nil, err
		case len(filled) == 0, slices.Equal(r.cells, t.header.cells):
		case len(filled) == 1, strings.HasPrefix(filled[0], "#"), isTotal(filled[0]):
			notes = append(notes, row{r.line, filled})
		case len(r.cells) > len(t.columns):
			return nil, fmt.Errorf("line %d: %d cells under %d headings: is a %q in a cell without quotes?",
				r.line, len(r.cells), len(t.columns), t.reader.Comma)
		case len(rows) == mostTypes:
			return nil, fmt.Errorf("line %d: more than the limit of %d types", r.line, mostTypes)
		default:
			rows = append(rows, r)
		}
	}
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
		at := t.indexOf(f)
		for _, r := range rows {
			if mark := decimalMarkOf(r.cell(at)); mark != 0 {
				return mark
			}
		}
	}
	hasComma := func(r row) bool { return strings.Contains(r.cell(t.indexOf(priceField)), ",") }
	if t.reader.Comma == ',' && !slices.ContainsFunc(rows, hasComma) {
		return '.'
	}
	return 0
}

func (t *table) parse(rows []row) ([]Type, error) {
	if len(rows) == 0 {
		return nil, errors.New("there is no machine under the headings")
	}
	var types []Type
	var lines []int
	indexOf, decimalMark := map[string]int{}, t.decimalMark(rows)
	var read []int
	for i, c := range t.columns {
		if c.field != "" {
			read = append(read, i)
		}
	}
	for _, r := range rows {
		var machine Type
		for _, i := range read {
			if err := machine.set(t.columns[i], r.cell(i), decimalMark); err != nil {
				return nil, fmt.Errorf("line %d: %w", r.line, err)
			}
		}
		earlier, isRepeated := indexOf[machine.Name]
		switch {
		case !isRepeated:
			indexOf[machine.Name] = len(types)
			types, lines = append(types, machine), append(lines, r.line)
		case !reflect.DeepEqual(types[earlier], machine):
			return nil, fmt.Errorf("line %d: %.40q is on line %d too, with other figures: keep one, or rename one",
				r.line, machine.Name, lines[earlier])
		}
	}
	return types, nil
}
