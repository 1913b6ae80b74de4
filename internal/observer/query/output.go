package query

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	number    = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)
	plainWord = regexp.MustCompile(`^[A-Za-z0-9._:-]+$`)
)

// The arguments of label_replace that give meaning to some characters, counted from 0.
const replacementArgument, patternArgument = 2, 4

// output collects the query, and follows enough of PromQL's syntax to know where the next value lands.
type output struct {
	language Language
	text     strings.Builder

	quote     byte // of the open string, or 0
	backslash bool // the last byte began an escape
	comment   bool
	code      []byte // the text outside strings and comments, without spaces
	groups    []group
}

// group is an open pair of parentheses or braces.
type group struct {
	labelReplace bool
	argument     int
}

func (o *output) Write(p []byte) (int, error) {
	if o.text.Len()+len(p) > maxRenderedBytes {
		return 0, fmt.Errorf("the query grows beyond %d bytes", maxRenderedBytes)
	}
	for _, c := range p {
		o.scan(c)
	}
	return o.text.Write(p)
}

func (o *output) scan(c byte) {
	switch {
	case o.comment:
		o.comment = c != '\n' && c != '\r'
	case o.backslash:
		o.backslash = false
	case o.quote != 0:
		o.backslash = c == '\\' && o.quote != '`'
		if c == o.quote {
			o.quote, o.code = 0, append(o.code, c)
		}
	case c == '"' || c == '\'' || c == '`':
		o.quote = c
	case c == '#':
		o.comment = true
	case c > ' ':
		switch last := len(o.groups) - 1; {
		case c == '(' || c == '{':
			o.groups = append(o.groups, group{labelReplace: o.follows("label_replace")})
		case (c == ')' || c == '}') && last >= 0:
			o.groups = o.groups[:last]
		case c == ',' && last >= 0:
			o.groups[last].argument++
		}
		o.code = append(o.code, c)
	}
}

func (o *output) follows(token string) bool {
	return string(o.code[max(0, len(o.code)-len(token)):]) == token
}

func (o *output) inLabelReplace(argument int) bool {
	return len(o.groups) > 0 && o.groups[len(o.groups)-1] == group{labelReplace: true, argument: argument}
}

// escape writes a value so that it is read literally at the current position in the query.
func (o *output) escape(value any) (string, error) {
	var text string
	switch value := value.(type) {
	case string:
		text = value
	case int:
		text = strconv.Itoa(value)
	default:
		return "", errors.New("this is not a single value")
	}
	if o.quote == 0 {
		if number.MatchString(text) || (o.comment || o.language == Unknown) && plainWord.MatchString(text) {
			return text, nil
		}
		return "", fmt.Errorf("%q would be read as part of the query: put it in quotes", text)
	}
	switch {
	case o.backslash:
		return "", errors.New("a value may not follow a backslash")
	case o.follows("=~") || o.follows("!~") || o.inLabelReplace(patternArgument):
		text = regexp.QuoteMeta(text)
	case o.inLabelReplace(replacementArgument):
		text = strings.ReplaceAll(text, "$", "$$")
	}
	return quoted(text, o.quote)
}

// quoted escapes text for a string literal with that kind of quote.
func quoted(text string, quote byte) (string, error) {
	if quote == '`' {
		// Prometheus takes the replacement character for broken UTF-8.
		if !strconv.CanBackquote(text) || strings.ContainsRune(text, utf8.RuneError) {
			return "", fmt.Errorf("%q cannot stand between backquotes: use double quotes", text)
		}
		return text, nil
	}
	escaped := strconv.QuoteToASCII(text)
	escaped = escaped[1 : len(escaped)-1]
	if quote == '\'' {
		escaped = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(escaped)
	}
	return escaped, nil
}
