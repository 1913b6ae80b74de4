// Command generate writes the Grafana dashboards as JSON into the directory that
// it is given. It imports Grafana's foundation SDK, and nothing imports it.
package main

//go:generate go run . ../..

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if err := write(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write(args []string) error {
	if len(args) != 1 {
		return errors.New("give the directory to write to")
	}
	for _, b := range boards() {
		text, err := render(b)
		if err != nil {
			return fmt.Errorf("%s: %w", b.file(), err)
		}
		if err := os.WriteFile(filepath.Join(args[0], b.file()), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func boards() []board {
	return []board{
		clusterBoard(), nodeBoard(), over100Board(), reservationsBoard(), headroomBoard(), costBoard(), observerBoard(),
		fleetBoard(),
	}
}

func render(b board) ([]byte, error) {
	model, err := b.build(boards())
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	// One space, for the size of a ConfigMap is limited, and folded rows nest deeply.
	encoder.SetIndent("", " ")
	err = encoder.Encode(model)
	// The SDK escapes these for HTML, which would make queries and links hard to review.
	plain := text.Bytes()
	for _, c := range []byte("<>&") {
		plain = bytes.ReplaceAll(plain, fmt.Appendf(nil, `\u%04x`, c), []byte{c})
	}
	return plain, err
}
