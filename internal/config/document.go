package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// onlyDocument parses the one document of a file, passing over blank ones.
func onlyDocument(data []byte) (place, error) {
	var root place
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && !root.exists:
			return root, fmt.Errorf("is empty: a configuration holds at least \"version: %d\"", formatVersion)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return root, syntaxError(err, data)
		case document.Content[0].ShortTag() == "!!null":
		case root.exists:
			return root, place{node: document.Content[0]}.errorf("a second document: the configuration must be one")
		default:
			root = place{node: document.Content[0], exists: true}
		}
	}
}

func plain(err error) error {
	if wrongType, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(wrongType.Errors[0])
	}
	return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
}

// syntaxError adds the causes that cannot be seen in an editor, and that the parser's words do not name.
func syntaxError(err error, data []byte) error {
	for i, line := range strings.Split(string(data), "\n") {
		code, _, _ := strings.Cut(line, "#")
		switch {
		case strings.TrimSpace(code) == "":
		case i == 0 && strings.HasPrefix(code, "```"):
			return errors.New("line 1: a Markdown fence: keep only the YAML inside it")
		case strings.HasPrefix(strings.TrimLeft(code, " "), "\t"):
			return fmt.Errorf("%w (line %d is indented with a tab: use spaces)", plain(err), i+1)
		case strings.Contains(code, "\u00a0"):
			return fmt.Errorf("%w (line %d has a no-break space: use a plain one)", plain(err), i+1)
		}
	}
	return plain(err)
}
