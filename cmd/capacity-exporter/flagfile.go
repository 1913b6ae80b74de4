package main

import (
	"fmt"
	"io"
	"os"
	"slices"
)

// readFlagFile reads the file that a flag names, or standard input for "-". Its errors and warnings name the file.
func readFlagFile[T any](
	env environment, sources *sourceFlags, flag, path string, read func(io.Reader, func(warning string)) (T, error),
) (content T, err error) {
	input, name := env.stdin, "standard input"
	if path == "-" && slices.Contains(sources.files, "-") {
		return content, fmt.Errorf("%s and --from-file cannot both read standard input", flag)
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return content, fmt.Errorf("%s: %w", flag, err)
		}
		defer file.Close()
		input, name = file, path
	}
	content, err = read(input, func(warning string) { env.warn(name + ": " + warning) })
	if err != nil {
		return content, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}
