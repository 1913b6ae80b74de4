package wire

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

var update = flag.Bool("update", false, "rewrite testdata/fields.txt")

// listFields adds a line for each field of a message that is read in part.
func listFields(lines map[string]bool, m *message) {
	actions := [...]string{"kept", "skipped", "captured", "filtered", "read in part"}
	for member := range m.goType.Fields() {
		number, fieldName, _ := describe(member)
		if number == 0 {
			continue
		}
		f := m.byNumber[number]
		lines[fmt.Sprintf("%s.%s = %d: %s", m.goType.Name(), fieldName, number, actions[f.action])] = true
		if f.within != nil {
			listFields(lines, f.within)
		}
	}
}

func TestEveryFieldOfWhatIsReadInPartHasBeenDecidedOn(t *testing.T) {
	var text strings.Builder
	for _, m := range []*message{podMessage, nodeMessage} {
		lines := map[string]bool{}
		listFields(lines, m)
		fmt.Fprintf(&text, "# %s\n%s\n", m.goType.Name(), strings.Join(slices.Sorted(maps.Keys(lines)), "\n"))
	}
	text.WriteString("# Usage, which metrics.go reads by hand\n")
	for _, goType := range []reflect.Type{
		reflect.TypeFor[metricsv1beta1.PodMetrics](), reflect.TypeFor[metricsv1beta1.ContainerMetrics](),
		reflect.TypeFor[metricsv1beta1.NodeMetrics](),
	} {
		for member := range goType.Fields() {
			if number, fieldName, _ := describe(member); number > 0 {
				fmt.Fprintf(&text, "%s.%s = %d\n", goType.Name(), fieldName, number)
			}
		}
	}
	const path = "testdata/fields.txt"
	if *update {
		if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	decided, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(decided), text.String()); diff != "" {
		t.Errorf("The fields have changed. Skip a new one in fields.go if nothing reads it, and above all if it "+
			"differs among replicas. Then run this test with -update.\n%s", diff)
	}
}

func TestTheRulesNameOnlyFieldsThatExist(t *testing.T) {
	var check func(r rules, m *message)
	check = func(r rules, m *message) {
		fields := map[string]field{}
		for member := range m.goType.Fields() {
			if number, fieldName, _ := describe(member); number > 0 {
				fields[fieldName] = m.byNumber[number]
			}
		}
		named := strings.Fields(r.skip + " " + r.minor + " " + r.only + " " + r.alias)
		named = slices.AppendSeq(slices.AppendSeq(named, maps.Keys(r.capture)), maps.Keys(r.entries))
		for _, fieldName := range slices.AppendSeq(named, maps.Keys(r.within)) {
			f, exists := fields[fieldName]
			if !exists {
				t.Errorf("%s has no field %s", m.goType.Name(), fieldName)
			} else if f.within != nil {
				check(r.within[fieldName], f.within)
			}
		}
	}
	check(podRules(rules{skip: "nodeAffinity"}), daemonPodMessage)
	check(sumsRules(), sumsMessage)
	check(nodeRules(), nodeMessage)
}
