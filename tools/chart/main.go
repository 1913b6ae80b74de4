// Command chart writes the Helm chart's generated folder, when run from the root of the checkout.
// A chart cannot read a file outside itself, so what it shares with the rest is copied in.
package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

const (
	generatedDir = "deploy/helm/capacity-exporter/generated"
	// readerRolePath is kustomize's copy of a role that the chart has too.
	readerRolePath = "deploy/kustomize/components/reader-role/role.yaml"
)

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "chart:", err)
		os.Exit(1)
	}
}

func write() error {
	files, err := generate(os.DirFS("."))
	if err != nil {
		return err
	}
	if err := os.RemoveAll(generatedDir); err != nil {
		return err
	}
	for name, content := range files {
		file := filepath.Join(generatedDir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(readerRolePath, readerRole(), 0o644)
}

// generate returns the folder's files by name.
func generate(checkout fs.FS) (map[string][]byte, error) {
	sources := map[string]string{
		"prometheusrule.yaml": "alerts/prometheusrule.yaml",
		"crd.yaml":            "deploy/kustomize/components/observer/crd.yaml",
		"observer-rbac.yaml":  "deploy/kustomize/components/observer/rbac.yaml",
	}
	dashboards, err := fs.Glob(checkout, "dashboards/*.json")
	if err != nil {
		return nil, err
	}
	for _, dashboard := range dashboards {
		sources[dashboard] = dashboard
	}

	files := map[string][]byte{"rbac.yaml": rbacFile(), "reader-role.yaml": readerRole()}
	for name, source := range sources {
		content, err := fs.ReadFile(checkout, source)
		if err != nil {
			return nil, err
		}
		if path.Ext(name) == ".yaml" {
			content = append([]byte(header(source)), content...)
		}
		files[name] = content
	}
	return files, nil
}

func header(source string) string {
	return fmt.Sprintf("# Code generated from %s by \"make chart\". DO NOT EDIT.\n", source)
}
