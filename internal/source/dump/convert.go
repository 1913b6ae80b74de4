package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// converter writes YAML as the JSON that kubectl would send. kubectl's own library cannot serve: it expands aliases
// without a bound on their size, and of a repeated key it keeps the last.
type converter struct {
	out []byte
	// lineOffset turns the parser's lines into the file's.
	lineOffset int
	// anchors are those of the document's earlier batches.
	anchors map[string]*yaml.Node
	// aliasBytes is how much aliases have added to the file.
	aliasBytes, maxAliasBytes int64
	depth, aliasDepth         int
}

// convert returns JSON that is valid until the next call, and is empty for a blank document.
func (c *converter) convert(text []byte, firstLine int, fileBytes int64) ([]byte, error) {
	c.out, c.lineOffset = c.out[:0], firstLine-1-preludeLines
	c.maxAliasBytes = maxObjectBytes + maxAliasGrowth*fileBytes
	root, err := c.parse(text)
	if err != nil {
		return nil, c.syntaxError(err)
	}
	if root.ShortTag() == "!!null" {
		return nil, nil
	}
	err = c.writeValue(root)
	return c.out, err
}

// preludeLines is how many lines parse puts before a batch.
const preludeLines = 2

var aliasName = regexp.MustCompile(`\*[\w-]+`)

func (c *converter) parse(text []byte) (*yaml.Node, error) {
	// The parser learns the anchors of earlier batches from a document of placeholders.
	var placeholders []string
	if len(c.anchors) > 0 {
		for _, alias := range aliasName.FindAll(text, maxPunctuation) {
			if c.anchors[string(alias[1:])] != nil {
				placeholders = append(placeholders, "&"+string(alias[1:])+" 0")
			}
		}
	}
	prelude := "[" + strings.Join(placeholders, ",") + "]\n---\n"
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(prelude), bytes.NewReader(text)))
	var earlier, document, extra yaml.Node
	if err := decoder.Decode(&earlier); err != nil {
		return nil, err
	}
	for _, placeholder := range earlier.Content[0].Content {
		*placeholder = *c.anchors[placeholder.Anchor]
	}
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	// The parser stops at the end of a value, and would leave whatever follows it unread.
	switch err := decoder.Decode(&extra); {
	case err == nil:
		return nil, fmt.Errorf("line %d: a document begins within a line", extra.Line)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return document.Content[0], nil
}

// visit counts a node against the limits.
func (c *converter) visit(node *yaml.Node) error {
	if c.aliasDepth > 0 {
		const nodeBytes = 16
		c.aliasBytes += int64(len(node.Value) + nodeBytes)
	} else if node.Anchor != "" {
		if c.anchors == nil {
			c.anchors = map[string]*yaml.Node{}
		}
		c.anchors[node.Anchor] = node
	}
	switch {
	case c.aliasBytes > c.maxAliasBytes:
		return c.errorAt(node, errAliasesTooLarge)
	case c.depth > maxDepth:
		return c.errorAt(node, errTooDeep)
	}
	return nil
}

// enter calls write with a node, or with the node that it is an alias of.
func (c *converter) enter(node *yaml.Node, write func(*yaml.Node) error) error {
	aliasDepth := c.aliasDepth
	if node.Kind == yaml.AliasNode {
		node = node.Alias
		c.aliasDepth++
	}
	c.depth++
	err := c.visit(node)
	if err == nil {
		err = write(node)
	}
	c.depth--
	c.aliasDepth = aliasDepth
	return err
}

func (c *converter) writeValue(node *yaml.Node) error { return c.enter(node, c.writeResolved) }

func (c *converter) writeResolved(node *yaml.Node) error {
	switch node.Kind {
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err := c.writeMembers(node, map[string]bool{})
		c.out = append(c.out, '}')
		return err
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for _, item := range node.Content {
			c.writeComma()
			if err := c.writeValue(item); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
		return nil
	default:
		return c.writeScalar(node)
	}
}

func (c *converter) writeComma() {
	if last := c.out[len(c.out)-1]; last != '{' && last != '[' {
		c.out = append(c.out, ',')
	}
}

// writeMembers writes the keys that are not written yet: a mapping's own, and then those that it merges.
func (c *converter) writeMembers(mapping *yaml.Node, written map[string]bool) error {
	var merges []*yaml.Node
	own := map[string]*yaml.Node{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if err := c.enter(key, c.checkKey); err != nil {
			return err
		}
		name := key.Value
		if key.Kind == yaml.AliasNode {
			name = key.Alias.Value
		}
		earlier := own[name]
		own[name] = value
		switch {
		case key.Tag == "!!merge":
			merges = append(merges, value)
		case earlier != nil && (c.depth == 1 || !sameScalar(earlier, value)):
			return c.repeatedKeyError(key, name)
		case !written[name]:
			written[name] = true
			c.writeComma()
			c.writeString(name)
			c.out = append(c.out, ':')
			if err := c.writeValue(value); err != nil {
				return err
			}
		}
	}
	return c.writeMerged(merges, written)
}

func (c *converter) writeMerged(merges []*yaml.Node, written map[string]bool) error {
	for _, merge := range merges {
		err := c.enter(merge, func(node *yaml.Node) error {
			switch node.Kind {
			case yaml.MappingNode:
				return c.writeMembers(node, written)
			case yaml.SequenceNode:
				return c.writeMerged(node.Content, written)
			default:
				return c.errorAt(node, errors.New("broken YAML: only mappings can be merged with <<"))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) checkKey(key *yaml.Node) error {
	if key.Kind != yaml.ScalarNode {
		return c.errorAt(key, errors.New("broken YAML: a key is a mapping or a list, as in a template's {{ }}"))
	}
	return nil
}

// sameScalar allows for Helm charts, which often write a label twice. Nothing is lost by that.
func sameScalar(a, b *yaml.Node) bool {
	return a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode && a.Value == b.Value
}

func (c *converter) repeatedKeyError(key *yaml.Node, name string) error {
	if c.depth == 1 {
		return c.errorAt(key, fmt.Errorf(`the key %.63q is repeated: is a "---" missing between two objects?`, name))
	}
	return c.errorAt(key, fmt.Errorf("the key %.63q is repeated", name))
}

func (c *converter) writeScalar(node *yaml.Node) error {
	tag := node.ShortTag()
	if node.Style == 0 || tag == "!!bool" {
		// Kubernetes reads YAML 1.1, which has more words for these.
		switch node.Value {
		case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			c.out = append(c.out, "true"...)
			return nil
		case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			c.out = append(c.out, "false"...)
			return nil
		}
	}
	switch tag {
	case "!!null":
		c.out = append(c.out, "null"...)
	case "!!int", "!!float", "!!binary":
		var value any
		var encoded []byte
		err := node.Decode(&value)
		if err == nil {
			encoded, err = json.Marshal(value, rereadOptions()...)
		}
		if err != nil {
			return c.errorAt(node, fmt.Errorf("broken YAML: %.63q cannot be written in JSON", node.Value))
		}
		c.out = append(c.out, encoded...)
	default:
		c.writeString(node.Value)
	}
	return nil
}

func (c *converter) writeString(text string) {
	c.out, _ = jsontext.AppendQuote(c.out, text) // The parser accepts only valid UTF-8.
}

func (c *converter) errorAt(node *yaml.Node, err error) error {
	return fmt.Errorf("line %d: %w", max(c.lineOffset+node.Line, 1), err)
}

var yamlLine = regexp.MustCompile(`^line (\d+): (.*)`)

// syntaxError counts the parser's line from the start of the file.
func (c *converter) syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		return fmt.Errorf("line %d: broken YAML: %.200s", max(c.lineOffset+line, 1), match[2])
	}
	return fmt.Errorf("in the YAML from line %d: broken YAML: %.200s", c.lineOffset+preludeLines+1, message)
}
