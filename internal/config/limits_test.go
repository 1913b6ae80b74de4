package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFilePastALimitIsRefusedBeforeItIsDecoded(t *testing.T) {
	var manyKeys strings.Builder
	for i := range 80_000 {
		fmt.Fprintf(&manyKeys, "k%d: 1\n", i)
	}
	tenOf := func(item string) string { return "[" + strings.Repeat(item+",", 10) + "]\n" }
	longText := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 20_000) + "]"
	nestedAliases := "a: &a " + tenOf("x") + "b: &b " + tenOf("*a") + "c: &c " + tenOf("*b") +
		"d: &d " + tenOf("*c") + "e: &e " + tenOf("*d") + "f: " + tenOf("*e")
	for _, c := range []struct{ text, want string }{
		{strings.Repeat("classes: []\n", 8_000), `line 3: the key "classes" is repeated: it is on line 2 too`},
		{manyKeys.String(), "line 5001: a mapping has more than the limit of 5,000 keys"},
		{longText, "line 3: with its aliases expanded"},
		{nestedAliases, "with its aliases expanded"},
		{"idle: &a {<<: *a}", "an alias is within its own anchor"},
	} {
		_, err := Parse(strings.NewReader("version: 1\n" + c.text))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %.200v, want %q", c.text, err, c.want)
		}
	}
}
