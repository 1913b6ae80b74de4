package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// watched is a file under watch. It must be used inside a synctest bubble.
type watched struct {
	*File
	t       *testing.T
	hangups chan os.Signal
	// ticks is sent by the test, which orders its own reads and writes before the watcher's.
	ticks chan time.Time
	log   strings.Builder
	// applied has the name of the node pool of each configuration that was put to use.
	applied []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withPool(name string) []byte { return []byte("version: 1\nnodePools: [{name: " + name + "}]\n") }

func watch(t *testing.T, path string, ticks chan time.Time) *watched {
	w := &watched{File: NewFile(path), t: t, hangups: make(chan os.Signal), ticks: ticks}
	_, err := w.Load()
	must(t, err)
	go w.Watch(t.Context(), w.hangups, ticks, slog.New(slog.NewTextHandler(&w.log, nil)), func(config Config) {
		for name := range config.NodePools {
			w.applied = append(w.applied, name)
		}
	})
	return w
}

func (w *watched) afterAMinute(what string, up bool, applied ...string) {
	w.t.Helper()
	for range 6 {
		if time.Sleep(10 * time.Second); w.ticks != nil {
			w.ticks <- time.Now()
		}
		synctest.Wait()
	}
	equal(w.t, what+": up", w.Status().Up, up)
	equal(w.t, what+": applied", w.applied, applied)
}

func TestABadFileKeepsTheLastGoodOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	synctest.Test(t, func(t *testing.T) {
		must(t, os.WriteFile(path, withPool("a"), 0o600))
		w := watch(t, path, make(chan time.Time))
		w.afterAMinute("unchanged", true)
		must(t, os.WriteFile(path, withPool("b"), 0o600))
		w.afterAMinute("changed", true, "b")
		good := w.Status().LastSuccess

		must(t, os.WriteFile(path, []byte("version: 1\nnodepools: []"), 0o600))
		w.afterAMinute("misspelt", false, "b")
		equal(t, "log lines with the cause", strings.Count(w.log.String(), "config.yaml: line 2: unknown key"), 1)
		must(t, os.Truncate(path, 0))
		w.afterAMinute("emptied", false, "b")
		must(t, os.Remove(path))
		w.afterAMinute("removed", false, "b")
		equal(t, "last success", w.Status().LastSuccess, good)

		must(t, os.WriteFile(path, withPool("b"), 0o600))
		w.afterAMinute("restored", true, "b", "b")
	})
}

func TestWithNoIntervalOnlyAHangupReloads(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	synctest.Test(t, func(t *testing.T) {
		must(t, os.WriteFile(path, withPool("a"), 0o600))
		w := watch(t, path, nil)
		must(t, os.WriteFile(path, withPool("b"), 0o600))
		w.afterAMinute("changed", true)
		w.hangups <- syscall.SIGHUP
		w.afterAMinute("asked", true, "b")
	})
}

func TestAConfigMapsSwappedLinkIsAChange(t *testing.T) {
	dir := t.TempDir()
	publish := func(name string) {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name, "config.yaml"), withPool(name), 0o600))
		must(t, os.Symlink(name, filepath.Join(dir, "..data_tmp")))
		must(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
	}
	publish("a")
	must(t, os.Symlink("..data/config.yaml", filepath.Join(dir, "config.yaml")))
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, filepath.Join(dir, "config.yaml"), make(chan time.Time))
		publish("b")
		w.afterAMinute("swapped", true, "b")
	})
}
