package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const (
	version1Prices = "testdata/version1-prices.yaml"
	version1Spot   = "testdata/version1-spot.yaml"
)

func TestSpotPricesStillMeanTheSame(t *testing.T) {
	equal(t, "prices", parse(t, readFile(t, version1Spot)).Prices, &ledger.Prices{
		Pools: map[string]ledger.Price{}, InstanceTypes: map[string]ledger.Price{"m6i.xlarge": {PerHour: 0.192}},
		Default: &ledger.Price{PerUnit: &ledger.UnitPrices{Core: 0.03, GiB: 0.004}},
		Spot: &ledger.Prices{
			Pools:         map[string]ledger.Price{"batch": {PerHour: 0.07}},
			InstanceTypes: map[string]ledger.Price{"m6i.xlarge": {PerHour: 0.08}},
			Default:       &ledger.Price{PerHour: 0.05},
		},
	})
}

func TestEveryKeyOfPricesStillMeansTheSame(t *testing.T) {
	equal(t, "prices", parse(t, readFile(t, version1Prices)).Prices, &ledger.Prices{
		Currency: "EUR",
		Pools: map[string]ledger.Price{
			"spot":  {PerHour: 0.07},
			"metal": {PerUnit: &ledger.UnitPrices{Core: 0.01}},
		},
		InstanceTypes: map[string]ledger.Price{"m6i.xlarge": {PerHour: 0.192}, "Standard_D8s_v5": {PerHour: 0.384}},
		Default:       &ledger.Price{PerUnit: &ledger.UnitPrices{Core: 0.0316, GiB: 0.0042, GPU: new(0.95)}},
	})
}

func TestAFileWithNoPriceHasNoPrices(t *testing.T) {
	for _, text := range []string{"", "prices:", "prices: {currency: USD, instanceTypes: {}}", "nodePools: [{name: a}]"} {
		equal(t, text, parse(t, "version: 1\n"+text).Prices, nil)
	}
}

func TestAPriceReadsTheSameHoweverItIsTyped(t *testing.T) {
	for _, types := range []string{
		`{a: {perHour: 0.5}}`, `{a: {perHour: "0.50"}}`, `{a: {perHour: .5}}`, `{a: {perHour: 5e-1}}`,
		`{b: &half {perHour: 0.5}, a: *half}`, `{<<: [{a: {perHour: 0.5}}, {b: {perHour: 1}}]}`,
	} {
		prices := parse(t, "version: 1\nprices: {instanceTypes: "+types+"}").Prices
		equal(t, types, prices.InstanceTypes["a"], ledger.Price{PerHour: 0.5})
	}
}

func TestACloudsWholePriceListLoads(t *testing.T) {
	var text strings.Builder
	text.WriteString("version: 1\nprices:\n  instanceTypes:\n")
	for i := range 1500 {
		fmt.Fprintf(&text, "    m%d.large: {perHour: %d}\n", i, i)
	}
	equal(t, "the last", parse(t, text.String()).Prices.InstanceTypes["m1499.large"], ledger.Price{PerHour: 1499})
}

func badPrices() map[string]string {
	ofType := func(price string) string { return "version: 1\nprices:\n  instanceTypes:\n    m5.large: " + price }
	const here = "line 4: prices.instanceTypes.m5.large"
	return map[string]string{
		ofType("0.192"):                          here + ": must be a mapping with the keys perHour, ",
		ofType(""):                               here + ": has no price: give perHour",
		ofType("{perHour: }"):                    here + ": has no price",
		ofType("{perMonth: 140}"):                here + `: unknown key "perMonth"`,
		ofType("{perHour: 1, spotPerHour: -1}"):  here + `.spotPerHour: "-1" is negative`,
		ofType("{perHour: -1}"):                  here + `.perHour: "-1" is negative`,
		ofType("{perHour: $0.19}"):               here + `.perHour: "$0.19" is not a price such as 0.192`,
		ofType(`{perHour: "0,19"}`):              here + `.perHour: "0,19" is not a price`,
		ofType("{perHour: 0,19}"):                here + `: unknown key "19"`,
		ofType("{perHour: 100m}"):                here + `.perHour: "100m" is not a price`,
		ofType("{perHour: .nan}"):                here + `.perHour: ".nan" is not a price`,
		ofType("{perHour: NaN}"):                 here + `.perHour: "NaN" is not a price`,
		ofType("{perHour: inf}"):                 here + `.perHour: "inf" is over the limit`,
		ofType("{perHour: 1, perGPUHour: 1}"):    here + ": has two kinds of price",
		ofType("{perCoreHour: 0.03}"):            here + ".perGiBHour: is missing: write 0 if it costs nothing",
		ofType("{perHour: 1}\n    m5.large: {}"): `line 5: the key "m5.large" is repeated`,

		"version: 1\nprices: {instanceTypes: [m5.large]}":             "line 2: prices.instanceTypes: must be a mapping from names",
		"version: 1\nprices: {instanceTypes: {m5.*: {perHour: 1}}}":   `"m5.*" is not a name`,
		"version: 1\nprices: {currency: \"\\e[2J\"}":                  "line 2: prices.currency: ",
		"version: 1\nprices: {default: {}}":                           "line 2: prices.default: has no price",
		"version: 1\nnodePools:\n- {name: a, price: {perGiBHour: 1}}": "line 3: nodePools[0].price.perCoreHour: is missing",
	}
}

func TestABadPriceNamesItsLine(t *testing.T) { wantRefusals(t, badPrices()) }
