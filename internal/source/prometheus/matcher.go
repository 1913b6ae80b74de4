package prometheus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// Matcher narrows the series that are read, as one term of a PromQL selector does.
type Matcher struct{ Name, Operator, Value string }

// String quotes a name such as k8s.cluster.name, which only servers that can store it understand.
func (m Matcher) String() string {
	name := m.Name
	if !model.LegacyValidation.IsValidLabelName(name) {
		name = strconv.Quote(name)
	}
	return name + m.Operator + strconv.Quote(m.Value)
}

// A name or a value may come without quotes, for a shell removes them.
var matcherSyntax = regexp.MustCompile(
	`^\s*([a-zA-Z_][\w./-]*|"[^"\\]+"|'[^']+')\s*(=~|!~|!=|=)\s*` +
		`("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"',{}=~][^\s"',]*)\s*(?:,|$)`)

// ParseMatchers reads matchers as PromQL writes them, such as cluster="prod",job=~"kubelet|cadvisor".
func ParseMatchers(text string) ([]Matcher, error) {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	var matchers []Matcher
	for rest != "" || matchers == nil {
		parts := matcherSyntax.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf(`%.100q is not a label matcher such as cluster="prod"`, rest)
		}
		matcher, err := newMatcher(parts[1], parts[2], parts[3])
		if err != nil {
			return nil, fmt.Errorf("%.100q: %w", parts[0], err)
		}
		matchers, rest = append(matchers, matcher), rest[len(parts[0]):]
	}
	return matchers, nil
}

func newMatcher(name, operator, written string) (m Matcher, err error) {
	m = Matcher{Name: strings.Trim(name, `"'`), Operator: operator, Value: strings.Trim(written, "'")}
	if strings.HasPrefix(written, `"`) {
		m.Value, err = strconv.Unquote(written)
	}
	if err == nil && strings.HasSuffix(operator, "~") {
		_, err = regexp.Compile(m.Value)
	}
	return m, err
}
