package config

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const (
	maxPrice          = 100_000_000
	maxCurrencyLength = 16
)

type prices struct {
	Currency      string           `yaml:"currency"`
	InstanceTypes map[string]price `yaml:"instanceTypes"`
	Default       *price           `yaml:"default"`
}

type price struct {
	PerHour     string `yaml:"perHour"`
	SpotPerHour string `yaml:"spotPerHour"`
	PerCoreHour string `yaml:"perCoreHour"`
	PerGiBHour  string `yaml:"perGiBHour"`
	PerGPUHour  string `yaml:"perGPUHour"`
}

// prices is nil if the file gives none.
func (f *file) prices(c *checker, root place) *ledger.Prices {
	here, written := root.at("prices"), or(f.Prices, prices{})
	isHidden := func(r rune) bool { return !unicode.IsPrint(r) }
	isShort := utf8.RuneCountInString(written.Currency) <= maxCurrencyLength
	c.require(
		isShort && !strings.ContainsFunc(written.Currency, isHidden),
		here.at("currency"), "%.32q is not a short name such as USD", written.Currency)

	built, spot := f.priceTable(c, root, price.onDemand), f.priceTable(c, root, price.spot)
	if built == nil && spot == nil {
		return nil
	}
	built = cmp.Or(built, &ledger.Prices{})
	built.Currency, built.Spot = written.Currency, spot
	return built
}

// priceTable has the prices that build finds, and is nil if it finds none.
func (f *file) priceTable(c *checker, root place, build func(price, *checker, place) *ledger.Price) *ledger.Prices {
	here, written := root.at("prices"), or(f.Prices, prices{})
	table := &ledger.Prices{Pools: map[string]ledger.Price{}, InstanceTypes: map[string]ledger.Price{}}
	for i, pool := range f.NodePools {
		if pool.Price == nil {
			continue
		}
		if built := build(*pool.Price, c, root.at("nodePools").item(i).at("price")); built != nil {
			table.Pools[pool.Name] = *built
		}
	}
	for _, name := range slices.Sorted(maps.Keys(written.InstanceTypes)) {
		entry := here.at("instanceTypes").key(name)
		c.name(entry, name)
		if built := build(written.InstanceTypes[name], c, entry); built != nil {
			table.InstanceTypes[name] = *built
		}
	}
	if written.Default != nil {
		table.Default = build(*written.Default, c, here.at("default"))
	}
	if len(table.Pools) == 0 && len(table.InstanceTypes) == 0 && table.Default == nil {
		return nil
	}
	return table
}

func (p price) spot(c *checker, here place) *ledger.Price {
	if p.SpotPerHour == "" {
		return nil
	}
	return &ledger.Price{PerHour: c.price(here.at("spotPerHour"), p.SpotPerHour)}
}

// onDemand is nil if there is only a spot price.
func (p price) onDemand(c *checker, here place) *ledger.Price {
	const forms = "give perHour for a whole node, or else perCoreHour and perGiBHour"
	if p == (price{SpotPerHour: p.SpotPerHour}) {
		c.require(p.SpotPerHour != "", here, "has no price: %s", forms)
		return nil
	}
	if p.PerHour != "" {
		c.require(p.PerCoreHour+p.PerGiBHour+p.PerGPUHour == "", here, "has two kinds of price: %s", forms)
		return &ledger.Price{PerHour: c.price(here.at("perHour"), p.PerHour)}
	}
	units := &ledger.UnitPrices{
		Core: c.price(here.at("perCoreHour"), p.PerCoreHour),
		GiB:  c.price(here.at("perGiBHour"), p.PerGiBHour),
	}
	if p.PerGPUHour != "" {
		units.GPU = new(c.price(here.at("perGPUHour"), p.PerGPUHour))
	}
	return &ledger.Price{PerUnit: units}
}

// price demands a sum of money. One that is left out would make something free.
func (c *checker) price(at place, text string) float64 {
	c.require(text != "", at, "is missing: write 0 if it costs nothing")
	sum, err := strconv.ParseFloat(text, 64)
	c.require(err == nil && !math.IsNaN(sum), at,
		"%.32q is not a price such as 0.192: write a decimal point, and no currency, unit or comma", text)
	c.require(sum >= 0, at, "%.32q is negative", text)
	c.require(sum <= maxPrice, at, "%.32q is over the limit of 100,000,000 an hour", text)
	return sum
}
