package prometheus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Matcher narrows the series that are read, as one term of a PromQL selector does.
type Matcher struct{ Name, Operator, Value string }

func (m Matcher) String() string { return m.Name + m.Operator + strconv.Quote(m.Value) }

// A value may come without quotes, for a shell removes them.
var matcherSyntax = regexp.MustCompile(
	`^\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"',{}=~][^\s"',]*)\s*(?:,|$)`)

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
	m = Matcher{Name: name, Operator: operator, Value: strings.Trim(written, "'")}
	if strings.HasPrefix(written, `"`) {
		m.Value, err = strconv.Unquote(written)
	}
	if err == nil && strings.HasSuffix(operator, "~") {
		_, err = regexp.Compile(m.Value)
	}
	return m, err
}
