package app

import (
	"io"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
	"github.com/capacity-exporter/capacity-exporter/internal/source/advicefile"
	"github.com/capacity-exporter/capacity-exporter/internal/source/pricelist"
)

// PriceListColumns reads a price list, with the columns that the user chose.
type PriceListColumns = pricelist.Columns

// ParseMachineSize reads a type such as "cpu=8,memory=32Gi,price=0.38".
func ParseMachineSize(text string) (machine.Type, error) { return pricelist.ParseSize(text) }

// ReadAdvice reads the requests that the output of rightsize -o json advises.
func ReadAdvice(raw io.Reader, warn func(string)) ([]kube.RequestChange, error) {
	return advicefile.Read(raw, warn)
}
