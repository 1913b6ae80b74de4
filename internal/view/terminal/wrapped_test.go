package terminal_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

func TestAWrappedTableBreaksWordsBeforeNames(t *testing.T) {
	name, word := strings.Repeat("n", 80), strings.Repeat("w", 15)
	table := terminal.Table{Wraps: true}
	table.Row(terminal.Left(name), terminal.Right("7"), terminal.Left(word+" "+word+" "+word))
	want := name + "  7  " + word + " " + word + "\n" + strings.Repeat(" ", 85) + word + "\n"
	if got := table.Render(terminal.Style{}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAWrappedTableFits120ColumnsAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	letters := []string{"a", "界", "c", "d"}
	for range 200 {
		table, counts := terminal.Table{Indent: "  ", Wraps: true}, make([]int, len(letters))
		for range 3 {
			var row []terminal.Cell
			for i, letter := range letters {
				var words []string
				for range random.IntN(5) {
					length := 1 + random.IntN(1<<random.IntN(9))
					words, counts[i] = append(words, strings.Repeat(letter, length)), counts[i]+length
				}
				row = append(row, terminal.Left(strings.Join(words, " ")))
			}
			table.Row(row...)
		}
		text := table.Render(terminal.Style{})
		for line := range strings.SplitSeq(text, "\n") {
			if runewidth.StringWidth(line) > 120 {
				t.Fatalf("a line is too wide in\n%s", text)
			}
		}
		for i, letter := range letters {
			if strings.Count(text, letter) != counts[i] {
				t.Fatalf("there should be %d of %s in\n%s", counts[i], letter, text)
			}
		}
	}
}
