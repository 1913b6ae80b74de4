package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestTheChartIsCurrent(t *testing.T) {
	const checkout = "../.."
	missing, err := generate(os.DirFS(checkout))
	if err != nil {
		t.Fatal(err)
	}
	committed := os.DirFS(filepath.Join(checkout, generatedDir))
	err = fs.WalkDir(committed, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(committed, name)
		if !bytes.Equal(content, missing[name]) {
			t.Errorf("%s/%s is stale; run make chart", generatedDir, name)
		}
		delete(missing, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if role, _ := os.ReadFile(filepath.Join(checkout, readerRolePath)); !bytes.Equal(role, readerRole()) {
		t.Errorf("%s is stale; run make chart", readerRolePath)
	}
	for name := range missing {
		t.Errorf("%s/%s is missing; run make chart", generatedDir, name)
	}
}
