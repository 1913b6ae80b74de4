package testenv

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Backfill turns the samples that write gives, in OpenMetrics' text, into a data directory for StartPrometheus.
func Backfill(t testing.TB, write func(out io.Writer)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "history.om"))
	Must(t, err)
	out := bufio.NewWriter(file)
	write(out)
	fmt.Fprintln(out, "# EOF")
	Must(t, errors.Join(out.Flush(), file.Close()))
	dir := t.TempDir()
	// promtool reads the whole file once for each block.
	Run(t, "", Tool(t, "promtool"),
		"tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h", file.Name(), dir).OK(t)
	return dir
}
