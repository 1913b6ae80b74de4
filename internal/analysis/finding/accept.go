package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
)

// Acceptance waives the findings with a code: all of them, those in a namespace, or those about one object.
type Acceptance struct {
	Code            Code
	Namespace, Name string
}

// ParseAcceptance reads CODE[:NAMESPACE[/NAME]].
func ParseAcceptance(text string) (Acceptance, error) {
	name, where, isNarrowed := strings.Cut(text, ":")
	code, err := ParseCode(name)
	a := Acceptance{Code: code}
	var isNamed bool
	a.Namespace, a.Name, isNamed = strings.Cut(where, "/")
	// An empty variable in a script must not widen what is accepted.
	if err == nil && (isNarrowed && where == "" || isNamed && a.Name == "" || strings.Contains(a.Name, "/")) {
		err = fmt.Errorf("%q should be CODE, CODE:NAMESPACE or CODE:NAMESPACE/NAME", text)
	}
	return a, err
}

// ParseCode finds a code that can be accepted.
func ParseCode(text string) (Code, error) {
	code := Code(text)
	if _, isKnown := table[code]; !isKnown {
		var known []string
		for _, other := range Codes() {
			known = append(known, string(other))
		}
		return "", nearest.Unknown("finding", text, known)
	}
	if !code.CanBeAccepted() {
		return "", fmt.Errorf("%s cannot be accepted, for the pods are not known to have room", code)
	}
	return code, nil
}

// covers takes the one word after the code for the name of an object that has no namespace, or for a whole kind.
func (a Acceptance) covers(o Object) bool {
	if o.Namespace == "" && (a.Namespace == "" || a.Name == "") {
		word := cmp.Or(a.Name, a.Namespace)
		return word == "" || strings.EqualFold(word, cmp.Or(o.Name, o.Kind))
	}
	return (a.Namespace == "" || a.Namespace == o.Namespace) &&
		(a.Name == "" || a.Name == o.Name || a.Name == o.Workload)
}

// Acceptances is all that a user has accepted.
type Acceptances []Acceptance

// Cover reports whether a finding is accepted for all of its objects.
func (all Acceptances) Cover(f Finding) bool {
	return !slices.ContainsFunc(all.Split(f), Finding.Decides)
}

// Split parts a finding into the objects that are accepted and those that are not.
func (all Acceptances) Split(f Finding) List {
	own := slices.DeleteFunc(slices.Clone(all), func(a Acceptance) bool { return a.Code != f.Code })
	switch {
	case len(own) == 0 || !f.Code.CanBeAccepted():
		return List{f}
	case len(f.Objects) == 0:
		f.Accepted = slices.Contains(own, Acceptance{Code: f.Code})
		return List{f}
	}
	open, accepted := f, f
	open.Objects, accepted.Objects, accepted.Accepted = nil, nil, true
	for _, object := range f.Objects {
		if slices.ContainsFunc(own, func(a Acceptance) bool { return a.covers(object) }) {
			accepted.Objects = append(accepted.Objects, object)
		} else {
			open.Objects = append(open.Objects, object)
		}
	}
	return slices.DeleteFunc(List{open, accepted}, func(part Finding) bool { return len(part.Objects) == 0 })
}
