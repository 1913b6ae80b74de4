// Package query fills in a query's template from a target's fields, so that each value stays
// text inside PromQL. It is pure and imports only the standard library.
package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

const (
	maxRenderedBytes = 64 << 10
	escapeFunction   = "escape"
)

// Fields is what a template sees: nested Fields, lists of them, string maps and strings.
type Fields map[string]any

// Language is what a plugin's queries are written in.
type Language int

const (
	// PromQL takes a value outside quotes only if it is a number.
	PromQL Language = iota
	// Unknown quotes as PromQL does, and takes any plain word outside quotes.
	Unknown
)

// Render fills in a Go template. A field that is missing is an error.
func Render(text string, fields Fields, language Language) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	out := &output{language: language}
	parsed, err := template.New("query").Option("missingkey=error").
		Funcs(template.FuncMap{"index": index, escapeFunction: out.escape}).Parse(text)
	if err != nil {
		return "", err
	}
	if len(parsed.Templates()) > 1 {
		return "", errors.New("a query may not define templates")
	}
	if err := restrict(parsed.Root, false); err != nil {
		return "", err
	}
	if err := parsed.Execute(out, fields); err != nil {
		return "", err
	}
	return out.text.String(), nil
}

// restrict sends every action's output through the escaper, and refuses whatever could
// make a short template run long or grow large: one indicant must not stall the rest.
func restrict(node parse.Node, inRange bool) error {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			children = node.Nodes
		}
	case *parse.ActionNode:
		if err := restrict(node.Pipe, inRange); err != nil || len(node.Pipe.Decl) > 0 {
			return err
		}
		escape := parse.NewIdentifier(escapeFunction).SetPos(node.Pos)
		command := &parse.CommandNode{NodeType: parse.NodeCommand, Pos: node.Pos, Args: []parse.Node{escape}}
		node.Pipe.Cmds = append(node.Pipe.Cmds, command)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			children = append(children, command.Args...)
		}
	case *parse.ChainNode:
		children = []parse.Node{node.Node}
	case *parse.IfNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		if inRange || len(node.Pipe.Cmds) != 1 || node.Pipe.Cmds[0].Args[0].Type() != parse.NodeField {
			return errors.New("range takes one field, such as .status.addresses, and may not be nested")
		}
		children, inRange = []parse.Node{node.Pipe, node.List, node.ElseList}, true
	case *parse.TemplateNode:
		return errors.New("a query may not call templates")
	case *parse.IdentifierNode:
		allowed := []string{"index", "eq", "ne", "and", "or", "not", "len"}
		if !slices.Contains(allowed, node.Ident) {
			return fmt.Errorf("function %q is not available; there are %s", node.Ident, strings.Join(allowed, ", "))
		}
	}
	for _, child := range children {
		if err := restrict(child, inRange); err != nil {
			return err
		}
	}
	return nil
}

// index replaces the built-in function, which answers a missing key with an empty value.
func index(item any, keys ...any) (any, error) {
	for _, key := range keys {
		name, _ := key.(string)
		found := false
		switch container := item.(type) {
		case Fields:
			item, found = container[name]
		case map[string]string:
			item, found = container[name]
		case []Fields:
			if i, isInt := key.(int); isInt && i >= 0 && i < len(container) {
				item, found = container[i], true
			}
		}
		if !found {
			return nil, fmt.Errorf("no entry for key %#v", key)
		}
	}
	return item, nil
}
