package pricelist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
)

// ParseSize reads a type such as "cpu=8,memory=32Gi,price=0.38". Its keys are a CSV's headings.
func ParseSize(text string) (machine.Type, error) {
	var t machine.Type
	var given []field
	for pair := range strings.SplitSeq(text, ",") {
		key, value, isPair := strings.Cut(pair, "=")
		c := columnOf(key)
		switch {
		case !isPair:
			return t, errors.New("write it like cpu=8,memory=32Gi")
		case c.field == "":
			return t, fmt.Errorf("%q is none of %s", key, fieldNames)
		case slices.Contains(given, c.field):
			return t, fmt.Errorf("%s is given twice: use one --size for each machine", c.field)
		}
		given = append(given, c.field)
		if err := c.read(&t, strings.TrimSpace(value), '.'); err != nil {
			return t, err
		}
	}
	switch {
	case t.CPU == 0 || t.Memory == 0:
		return t, errors.New("it needs both cpu and memory, like cpu=8,memory=32Gi")
	case t.Arch == "" && slices.Contains(given, archField):
		return t, errors.New("arch should be one such as amd64 or arm64")
	}
	t.Name = cmp.Or(t.Name, machine.NameOf(t.CPU, t.Memory))
	return t, nil
}
