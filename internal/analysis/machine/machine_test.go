package machine

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const clean = "type,cpu,memory_mib,pods,price\nsmall,2,512,11,0.096\nlarge,64,262144,1010,3.072\n"

func TestASheetReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := []Type{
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
		got, err := ReadCSV(strings.NewReader(text), func(string) {})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestABadSheetIsRefusedWithThePlaceAndCause(t *testing.T) {
	const header = "type,cpu,memory_gib,price\n"
	for text, want := range map[string]string{
		"":                                       "no column is headed type",
		"type,cpu\na,2":                          "no column is headed memory",
		header:                                   "no machine under the headings",
		"PK\x03\x04\x00":                         "save it as CSV",
		"type,cpu,memory\na,2,8":                 `line 2: memory "8" has no unit`,
		header + "a,2,8\nb,two,8":                `line 3: cpu "two" is not a number`,
		header + "a,0,8":                         "not a number of cores",
		header + "a,2,,1":                        "line 2: memory_gib has no value",
		header + "a,2,8000000":                   "is its unit right",
		header + "a,2,8,-1":                      `price "-1" is not a number`,
		header + "a,2,8,NaN":                     "is not a number",
		header + "a,2,8,1.2.3":                   "is not a number",
		header + "a,2,8,70/month":                "not a price for an hour",
		header + "a,2,8,0,5":                     "line 2: 5 cells under 4 headings",
		header + "a,2,8,1\na,2,8,2":              `line 3: "a" is on line 2 too`,
		header + "\"a,2,8,1\nb,2,8,1":            "line 2",
		"type;cpu;memory_gib;price\na;2;8;1,234": "could have decimals or thousands",
		"type,cpu,memory_gib,spot price,list price\n": `both "spot price" and "list price"`,
		header + strings.Repeat("a,2,8\n", 10_001):    "limit of 10000 types",
	} {
		_, err := ReadCSV(strings.NewReader(text), func(string) {})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestAMissingOrMonthlyPriceIsNoPrice(t *testing.T) {
	for text, wantsWarning := range map[string]bool{
		"type,cpu,memory_gib,price\na,2,8,N/A": false, "type,cpu,memory_gib,monthly cost\na,2,8,70": true,
	} {
		warned := false
		types, err := ReadCSV(strings.NewReader(text), func(string) { warned = true })
		if err != nil || types[0].Price != nil || warned != wantsWarning {
			t.Errorf("%q: %+v, %v, warned: %t", text, types, err, warned)
		}
	}
}

func TestASizeOnTheCommandLine(t *testing.T) {
	got, err := ParseSize("cpu=8, memory=32Gi,gpus=1,arch=x86_64")
	if want := (Type{Name: "8x32Gi", Arch: "amd64", CPU: 8000, Memory: 32 << 30, GPUs: 1}); got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{"8", "cpu=8", "cpu=8,memory=32", "cpu=8,memory=1Gi,disk=1", "cpu=1,cpu=2,memory=1Gi"} {
		if _, err := ParseSize(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add(clean)
	f.Fuzz(func(t *testing.T, text string) {
		types, _ := ReadCSV(strings.NewReader(text), func(string) {})
		for _, m := range types {
			if m.Name == "" || m.CPU <= 0 || m.Memory <= 0 || m.MaxPods < 0 || m.Price != nil && *m.Price < 0 {
				t.Errorf("%+v", m)
			}
		}
	})
}
