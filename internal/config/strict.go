package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// place is a field of the file. If the field is absent, node is the nearest one around it.
type place struct {
	node   *yaml.Node
	path   string
	exists bool
}

// at goes down a path such as "tiers[1].upTo".
func (p place) at(path string) place {
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' }) {
		if index, err := strconv.Atoi(strings.TrimSuffix(step, "]")); err == nil {
			p = p.item(index)
		} else {
			p = p.key(step)
		}
	}
	return p
}

func (p place) pathTo(key string) string { return strings.TrimPrefix(p.path+"."+key, ".") }

func (p place) key(name string) place {
	next := place{node: p.node, path: p.pathTo(name)}
	for i := 0; p.exists && p.node.Kind == yaml.MappingNode && i+1 < len(p.node.Content); i += 2 {
		if p.node.Content[i].Value == name {
			next.node, next.exists = resolved(p.node.Content[i+1]), true
		}
	}
	return next
}

func (p place) item(index int) place {
	next := place{node: p.node, path: fmt.Sprintf("%s[%d]", p.path, index)}
	if p.exists && p.node.Kind == yaml.SequenceNode && index < len(p.node.Content) {
		next.node, next.exists = resolved(p.node.Content[index]), true
	}
	return next
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (p place) errorf(format string, args ...any) error {
	where := fmt.Sprintf("line %d", p.node.Line)
	if p.path != "" {
		where += ": " + p.path
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}

func decodeStrictly(root place, into *file) error {
	if err := checkShape(root, reflect.TypeFor[file]()); err != nil {
		return err
	}
	if err := root.node.Decode(into); err != nil {
		return plain(err)
	}
	return nil
}

// checkShape finds unknown keys and misplaced values, and words them without Go's type names.
func checkShape(p place, want reflect.Type) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch {
	case p.node.ShortTag() == "!!null":
		return nil
	case want.Kind() == reflect.Struct:
		return checkKeys(p, want)
	case want.Kind() == reflect.Map && p.node.Kind != yaml.MappingNode:
		return p.errorf("must be a mapping from names to the keys %s", strings.Join(keysOf(want.Elem()), ", "))
	case want.Kind() == reflect.Map:
		return checkEntries(p, want, func(*yaml.Node) (reflect.Type, error) { return want.Elem(), nil })
	case want.Kind() == reflect.Slice && p.node.Kind != yaml.SequenceNode:
		return p.errorf("must be a list")
	case want.Kind() == reflect.Slice:
		for i := range p.node.Content {
			item := p.item(i)
			if item.node.ShortTag() == "!!null" {
				return item.errorf("is empty")
			}
			if err := checkShape(item, want.Elem()); err != nil {
				return err
			}
		}
	case p.node.Kind != yaml.ScalarNode,
		want.Kind() == reflect.Int && p.node.ShortTag() != "!!int", // The decoder would cut a fraction off.
		p.node.Decode(reflect.New(want).Interface()) != nil:
		return p.errorf("must be %s", describe(want.Kind()))
	}
	return nil
}

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a single value"
	case reflect.Int:
		return "a whole number, without quotes"
	}
	return "a number"
}

func keysOf(format reflect.Type) []string {
	var keys []string
	for field := range format.Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}

func checkKeys(p place, want reflect.Type) error {
	known := keysOf(want)
	if p.node.Kind != yaml.MappingNode {
		return p.errorf("must be a mapping with the keys %s", strings.Join(known, ", "))
	}
	return checkEntries(p, want, func(key *yaml.Node) (reflect.Type, error) {
		at := slices.Index(known, key.Value)
		if at < 0 {
			here := place{node: key, path: p.path}
			return nil, here.errorf("unknown key %q; the keys here are %s", key.Value, strings.Join(known, ", "))
		}
		return want.Field(at).Type, nil
	})
}

// checkEntries checks each value of a mapping against the type that its key calls for.
func checkEntries(p place, want reflect.Type, typeAt func(key *yaml.Node) (reflect.Type, error)) error {
	for i := 0; i+1 < len(p.node.Content); i += 2 {
		key, value := p.node.Content[i], resolved(p.node.Content[i+1])
		here, wantHere := place{value, p.path, true}, want
		var err error
		switch {
		case key.ShortTag() != "!!merge":
			here.path = p.pathTo(key.Value)
			wantHere, err = typeAt(key)
		case value.Kind == yaml.SequenceNode:
			wantHere = reflect.SliceOf(want)
		}
		if err != nil {
			return err
		}
		if err := checkShape(here, wantHere); err != nil {
			return err
		}
	}
	return nil
}
