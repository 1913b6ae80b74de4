package pricelist

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
)

const clean = "type,cpu,memory_mib,pods,price\nsmall,2,512,11,0.096\nlarge,64,262144,1010,3.072\n"

func TestASheetReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := []machine.Type{
		{Name: "small", CPU: 2000, Memory: 512 << 20, MaxPods: 11, Price: new(amount.Money(96_000_000))},
		{Name: "large", CPU: 64000, Memory: 256 << 30, MaxPods: 1010, Price: new(amount.Money(3_072_000_000))},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(clean, ",", "\t"))
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"Unicode text":     utf16,
		"spaces":           strings.ReplaceAll(clean, ",", " , "),
		"trailing commas":  strings.ReplaceAll(clean, "\n", ",,\n"),
		"title and footer": "Our 19\" list\n,,,,\n" + clean + ",,,,\nTotal,66,262656,,\nSource: the console\n",
		"twice":            clean + clean,
		"German": "sep=;\nType;vCPUs;RAM (MiB);Max Pods;Price per hour\n" +
			"small;2;512;11;0,096 €\nlarge;64;262.144;1.010;3,072 €\n",
		"formatted": "Instance Type,vCPUs,Memory,Max pods,On Demand,Notes\n" +
			"small,2 vCPUs,0.5 GiB,11,$0.096 hourly,\"a, b\"\nlarge,64.0,256 GB,\"1,010\",$3.072/hr\n",
		"price settles it": "spot price,price,memory_gb,cores,name,pods\n" +
			"9,9.6E-02,.5,2,small,11\n9,3.072,256,64,large,1010",
	} {
		got, err := Columns{}.ReadCSV(strings.NewReader(text), func(string) {})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestABadSheetIsRefusedWithThePlaceAndCause(t *testing.T) {
	const header = "type,cpu,memory_gib,price\n"
	for text, want := range map[string]string{
		"":                                       "there are no headings",
		"type,cpu\na,2":                          `--column memory=HEADING.` + "\n" + `The headings are "type", "cpu".`,
		header:                                   "no machine under the headings",
		"PK\x03\x04\x00":                         "save it as CSV",
		"type,cpu,memory\na,2,8":                 `line 2: memory "8" has no unit`,
		header + "\nb,two,8":                     `line 3: cpu "two" is not a number`,
		header + "a,0,8":                         "not a number of cores",
		header + "a,2,,1":                        "line 2: memory_gib has no value",
		header + "a,2,8000000":                   "is its unit right",
		header + "a,2,8,-1":                      `price "-1" is not a number`,
		header + "a,2,8,NaN":                     "is not a number",
		header + "a,2,8,1.2.3":                   "is not a number",
		header + "a,2,8,70/week":                 "price for an hour or a month",
		header + "a,2,8,0,5":                     "line 2: 5 cells under 4 headings",
		header + "a,2,8,1\na,2,8,2":              `line 2: "a" is on line 3 too`,
		header + "\"a,2,8,1\nb,2,8,1":            "line 2",
		"type;cpu;memory_gib;price\na;2;8;1,234": "could have decimals or thousands",
		"type,cpu,memory_gib,spot price,list price\n":              `each of "spot price", "list price" could be the price. Choose one with --column price=`,
		"type,cpu,cpu,memory_gib\n":                                `several columns are headed "cpu"`,
		"Prices\nTyp;Kerne;Speicher\na;2;8":                        `The headings are "Typ", "Kerne", "Speicher".`,
		"type;cpu;memory_gib;price\nm6i.2xlarge;8;32;0,384 \x80\n": "line 2 is not UTF-8",
		header + strings.Repeat("a,2,8\n", 10_001):                 "limit of 10000 types",
	} {
		_, err := Columns{}.ReadCSV(strings.NewReader(text), func(string) {})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

// read sums up each type as NAME CORES GIB ARCH PRICE, and then each warning or the error.
func read(text string, choices ...string) string {
	var columns Columns
	for _, choice := range choices {
		if err := columns.Choose(choice); err != nil {
			return err.Error()
		}
	}
	var lines, warnings []string
	types, err := columns.ReadCSV(strings.NewReader(text), func(w string) { warnings = append(warnings, w) })
	if err != nil {
		return err.Error()
	}
	for _, m := range types {
		price := "unpriced"
		if m.Price != nil {
			price = fmt.Sprint(m.Price.Float())
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(m.Name, m.CPU/1000, m.Memory>>30, m.Arch, price)), " "))
	}
	return strings.Join(append(lines, warnings...), "\n")
}

func TestListsAsVendorsExportThem(t *testing.T) {
	const (
		header     = "type,cpu,memory_gib,price\n"
		comparison = `"Name","API Name","Instance Memory","vCPUs","On Demand","Linux Reserved cost"
"T One","t1.large","8.0 GiB","2 vCPUs        for a   7h 12m   burst","$0.0830 hourly","$0.0520 hourly"
"M One","m1.large","8.0 GiB","2 vCPUs","$0.0960 hourly","$0.0600 hourly"`
		burst   = `rows that cannot be read are left out: 1, the first on line 2 (vCPUs "2 vCPUs for a 7h 12m burst" is not a number)`
		pricing = "Instance name,On-Demand hourly rate,vCPU,Memory,Storage\nm6i.2xlarge,$0.384,8,32 GiB,EBS Only\n"
		azure   = "Instance,vCPU(s),RAM,Temporary storage,Pay as you go\nD4s v5,4,16 GiB,N/A,$140.1600/month\n"
	)
	for _, c := range []struct {
		name, text string
		choices    []string
		want       string
	}{
		{"two names", comparison, nil, `line 1: each of "Name", "API Name" could be the type. Choose one with --column type=HEADING.`},
		{"one of them chosen", comparison, []string{"type=api  name"}, "m1.large 2 8 0.096\n" + burst},
		{"a reserved price chosen", comparison, []string{"type=Name", "price=Linux Reserved cost"}, "M One 2 8 0.06\n" + burst},
		{"an unknown heading", pricing, nil, "line 1: no column is known to be the type. Choose one with --column type=HEADING.\n" +
			`The headings are "Instance name", "On-Demand hourly rate", "vCPU", "Memory", "Storage".`},
		{"that heading chosen", pricing, []string{"type=Instance name"}, "m6i.2xlarge 8 32 0.384"},
		{"a heading that is not there", header, []string{"price=Cost"}, `line 1: no column is headed "Cost", which --column names.` +
			"\n" + `The headings are "type", "cpu", "memory_gib", "price".`},
		{"an unknown price", azure, nil, "D4s v5 4 16 unpriced\n" +
			`no column is read as the price. If one of "Temporary storage", "Pay as you go" is, choose it with --column price=HEADING`},
		{"a month in the cell", azure, []string{"price=Pay as you go"}, "D4s v5 4 16 0.192"},
		{"a month in the heading", "type,cpu,memory_gib,Monthly cost\na,2,8,73", []string{"price=Monthly cost"}, "a 2 8 0.1"},
		{"a year in the heading", "type,cpu,memory_gib,Annual cost\na,2,8,876", []string{"price=Annual cost"},
			`no row can be read; line 2: Annual cost "876" is not one machine's price for an hour or a month`},
		{"units of memory", "Typ;Kerne;Speicher (MB)\na;2;8192", []string{"type=Typ", "cpu=Kerne", "memory=Speicher (MB)"}, "a 2 8 unpriced"},
		{"a unit in the field", "type,cpu,RAM\na,2,8", []string{"memory_gib=RAM"}, "a 2 8 unpriced"},
		{"no price", header + "a,2,8,N/A", nil, "a 2 8 unpriced"},
		{"a price of 0", header + "a,2,8,0.1\nb,2,8,$0.00", nil,
			"a 2 8 0.1\nb 2 8 unpriced\n" + `prices of 0 are read as no price: 1, the first on line 3 ("b")`},
		{"bad rows of each kind", header + "a,2,8,1\nb,two,8,1\nc,2,8,0,5\nd,2\",8,1\na,2,8,2\ne,2,8,3", nil, "e 2 8 3\n" +
			`rows that cannot be read are left out: 5, the first on line 2 ("a" is on line 6 too, with other figures: keep one, or rename one)`},
		{"another encoding where nothing is read", "type,cpu,memory_gib,price,chip\na,2,8,1,Xeon\xae", nil, "a 2 8 1"},
		{"architectures", "type,cpu,memory_gib,Architecture\na,2,8,\"i386, x86_64\"\nb,2,8,AMD\nc,2,8,Intel\n" +
			"d,2,8,64-bit (Arm)\ne,2,8,arm64_mac\nf,2,8,s390x\ng,2,8,64-bit", nil,
			"a 2 8 amd64 unpriced\nb 2 8 amd64 unpriced\nc 2 8 amd64 unpriced\nd 2 8 arm64 unpriced\ne 2 8 arm64 unpriced\n" +
				"f 2 8 s390x unpriced\ng 2 8 unpriced\n" + `types whose architecture is not understood: 1, the first on line 8 ("64-bit")`},
		{"the processor as the architecture", "type,cpu,memory_gib,Arch,Processor,price\na,2,8,64-bit,AWS Graviton2 Processor,1\nb,2,8,64-bit,AMD EPYC 7571,1",
			[]string{"arch=Processor"}, "a 2 8 arm64 1\nb 2 8 amd64 1"},
		{"a choice with no heading", header, []string{"type"}, `write it like "type=API Name"`},
		{"a choice of no field", header, []string{"disk=Storage"}, `"disk" is none of ` + fieldNames},
		{"two choices for a field", header, []string{"cpu=a", "vcpu=b"}, "the cpu has a column already"},
		{"two fields for a column", header, []string{"cpu=a", "gpus=A"}, "that column is chosen for another field"},
	} {
		if got := read(c.text, c.choices...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestASizeOnTheCommandLine(t *testing.T) {
	got, err := ParseSize("cpu=8, memory=32Gi,gpus=1,arch=x86_64")
	if want := (machine.Type{Name: "8x32Gi", Arch: "amd64", CPU: 8000, Memory: 32 << 30, GPUs: 1}); got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{"8", "cpu=8", "cpu=8,memory=32", "cpu=8,memory=1Gi,disk=1", "cpu=1,cpu=2,memory=1Gi", "cpu=1,memory=1Gi,arch=any"} {
		if _, err := ParseSize(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add(clean)
	f.Fuzz(func(t *testing.T, text string) {
		types, _ := Columns{}.ReadCSV(strings.NewReader(text), func(string) {})
		for _, m := range types {
			if m.Name == "" || m.CPU <= 0 || m.Memory <= 0 || m.MaxPods < 0 || m.Price != nil && *m.Price <= 0 {
				t.Errorf("%+v", m)
			}
		}
	})
}
