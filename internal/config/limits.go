package config

import "go.yaml.in/yaml/v3"

const (
	maxFileBytes = 1 << 20
	// maxKeys bounds a mapping, in which the YAML decoder compares every key with every other.
	// A cloud has about 1,400 instance types.
	maxKeys  = 5_000
	maxDepth = 100
	// These two count an alias as what it stands for.
	maxExpandedNodes = 500_000
	maxExpandedBytes = 16 << 20
)

// sizeCheck refuses repeated keys and a document that is past the limits, before anything else walks it.
type sizeCheck struct{ nodes, bytes int }

func (c *sizeCheck) check(node *yaml.Node, depth int) error {
	at := place{node: node}
	node = resolved(node)
	c.nodes++
	c.bytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return at.errorf("nested deeper than the limit of 100 levels, or an alias is within its own anchor")
	case c.nodes > maxExpandedNodes || c.bytes > maxExpandedBytes:
		return at.errorf("with its aliases expanded, the file is past the limit of 500,000 keys and values or 16 MiB")
	case node.Kind == yaml.MappingNode:
		if err := checkKeyCount(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := c.check(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func checkKeyCount(mapping *yaml.Node) error {
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if line, repeated := lines[key.Value]; repeated {
			return place{node: key}.errorf("the key %.63q is repeated: it is on line %d too", key.Value, line)
		}
		if len(lines) == maxKeys {
			return place{node: key}.errorf("a mapping has more than the limit of 5,000 keys")
		}
		lines[key.Value] = key.Line
	}
	return nil
}
