package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/reserve"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type reserveFlags struct {
	providers, versions                                         []string
	cpu, memory, maxPods, reportedMemory, eniPods, instanceType []string
	output                                                      string
}

func newReserveCommand(cli *kingpin.Application) command {
	clause := cli.Command("reserve", "Predict how much CPU and memory a provider reserves on a machine. "+
		"To compare several, repeat a flag or give it a list: --cpu 2,4 --memory 8Gi,16Gi.")
	var known []string
	for _, provider := range reservation.Providers() {
		known = append(known, string(provider))
	}
	var f reserveFlags
	clause.Flag("provider", "The provider: one of "+strings.Join(known, ", ")+".").
		PlaceHolder("NAME").Required().StringsVar(&f.providers)
	clause.Flag("kubernetes-version", "The node's Kubernetes version, such as 1.33.").
		PlaceHolder("VERSION").Required().StringsVar(&f.versions)
	clause.Flag("cpu", "The machine's CPU cores, such as 4.").
		PlaceHolder("QUANTITY").Required().StringsVar(&f.cpu)
	clause.Flag("memory", "The machine's nominal memory, such as 8Gi.").
		PlaceHolder("QUANTITY").Required().StringsVar(&f.memory)
	clause.Flag("max-pods", "The kubelet's maxPods.").
		Default("110").StringsVar(&f.maxPods)
	clause.Flag("reported-memory", "The memory capacity that such a node reports. With it, allocatable is exact.").
		PlaceHolder("QUANTITY").StringsVar(&f.reportedMemory)
	clause.Flag("eni-pods", "For eks: the instance type's ENI pod limit, if it is not --max-pods.").
		PlaceHolder("COUNT").StringsVar(&f.eniPods)
	clause.Flag("instance-type", "For gke: the machine type, if it is a shared-core E2.").
		PlaceHolder("TYPE").StringsVar(&f.instanceType)
	addOutputFlag(clause, &f.output)
	return command{clause: clause, run: f.run}
}

func (f *reserveFlags) run(_ context.Context, env environment) error {
	var providers []reservation.Provider
	for _, name := range splitCommaLists(f.providers) {
		provider, err := reservation.ParseProvider(name)
		if err != nil {
			return fmt.Errorf("--provider: %w", err)
		}
		providers = append(providers, provider)
	}
	if len(f.eniPods) > 0 && !slices.Contains(providers, "eks") {
		env.warn("--eni-pods has no effect without --provider eks")
	}
	if len(f.instanceType) > 0 && !slices.Contains(providers, "gke") {
		env.warn("--instance-type has no effect without --provider gke")
	}
	machines, err := f.machines()
	if err != nil {
		return err
	}
	for _, size := range splitCommaLists(f.memory) {
		if strings.ContainsAny(size[len(size)-1:], "MGT") {
			env.warn(fmt.Sprintf("--memory %s is in powers of 1000, and machines are sold in powers of 1024: "+
				"did you mean %si?", size, size))
		}
	}
	entries, err := reserve.Compare(providers, splitCommaLists(f.versions), machines)
	if err != nil {
		return err
	}
	if f.output == "json" {
		return data.WriteReserveJSON(env.stdout, entries)
	}
	env.markdown = f.output == markdownOutput
	return text.WriteReserve(env.stdout, entries, env.style())
}

// machineFlag is a flag that sets one field of each machine.
type machineFlag struct {
	name   string
	values []string
	set    func(machine *reservation.Machine, value string) error
}

// machineFlags is in the order in which the fields are set: --reported-memory is checked against --memory.
func (f *reserveFlags) machineFlags() []machineFlag {
	return []machineFlag{
		{"cpu", splitCommaLists(f.cpu), func(m *reservation.Machine, value string) error {
			return setMachineAmount(&m.CPUMillis, amount.CPU, value)
		}},
		{"memory", splitCommaLists(f.memory), func(m *reservation.Machine, value string) error {
			return setMachineAmount(&m.MemoryBytes, amount.Memory, value)
		}},
		{"reported-memory", splitCommaLists(f.reportedMemory), setReportedMemory},
		{"max-pods", splitCommaLists(f.maxPods), func(m *reservation.Machine, value string) error {
			return setPodLimit(&m.MaxPods, value)
		}},
		{"eni-pods", splitCommaLists(f.eniPods), func(m *reservation.Machine, value string) error {
			return setPodLimit(&m.ENIPods, value)
		}},
		{"instance-type", splitCommaLists(f.instanceType), func(m *reservation.Machine, value string) error {
			m.InstanceType = value
			return nil
		}},
	}
}

// machines pairs the flags' values in order. A flag with one value gives it to every machine.
func (f *reserveFlags) machines() ([]reservation.Machine, error) {
	flags := f.machineFlags()
	longest := slices.MaxFunc(flags, func(a, b machineFlag) int { return len(a.values) - len(b.values) })
	machines := make([]reservation.Machine, len(longest.values))
	for _, flag := range flags {
		count := len(flag.values)
		if count == 0 {
			continue
		}
		if count > 1 && count != len(machines) {
			return nil, fmt.Errorf("--%s has %d values and --%s has %d: give one, or one for each machine",
				flag.name, count, longest.name, len(machines))
		}
		for i := range machines {
			if err := flag.set(&machines[i], flag.values[i%count]); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag.name, err)
			}
		}
	}
	return machines, nil
}

func splitCommaLists(lists []string) []string {
	var items []string
	for _, list := range lists {
		for item := range strings.SplitSeq(list, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

func setMachineAmount(field *int64, resource amount.Resource, input string) error {
	const leastMemory = 64 << 20
	value, err := resource.Parse(input)
	switch {
	case err != nil:
		return err
	case value == 0:
		return errors.New("must be above 0")
	case value == math.MaxInt64:
		return fmt.Errorf("%q is too large", input)
	case resource == amount.CPU && strings.ContainsAny(input, "kKMGTPi"):
		return fmt.Errorf("%q is not a number of cores, such as 4 or 500m", input)
	case resource == amount.Memory && value < leastMemory:
		return fmt.Errorf("%q is only %s: is its unit missing? Write it like 8Gi or 8192Mi",
			input, terminal.Count(value, "byte"))
	}
	*field = value
	return nil
}

func setReportedMemory(m *reservation.Machine, input string) error {
	if err := setMachineAmount(&m.ReportedMemoryBytes, amount.Memory, input); err != nil {
		return err
	}
	if m.ReportedMemoryBytes < m.MemoryBytes/2 {
		return fmt.Errorf("%q is under half of the nominal %s: give one value for each machine, with its unit",
			input, amount.Memory.Human(m.MemoryBytes))
	}
	return nil
}

func setPodLimit(field *int64, input string) error {
	count, err := strconv.ParseInt(input, 10, 32)
	if err != nil || count <= 0 {
		return fmt.Errorf("%q is not a count above 0", input)
	}
	*field = count
	return nil
}
