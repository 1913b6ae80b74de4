package dump

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readDirectory reads the JSON and YAML files at any depth. Support bundles keep other data in such files too.
func (r *reading) readDirectory(root string) error {
	paths, err := findDumps(root)
	if err != nil {
		return err
	}
	var skipped []string
	for _, path := range paths {
		f := &file{reading: r, name: path}
		err := f.openAndRead()
		switch {
		case err == nil:
		case f.holdsOtherData(err):
			skipped = append(skipped, path)
		default:
			return err
		}
	}
	if len(skipped) == len(paths) {
		return fmt.Errorf("%s: the directory has no .json, .yaml or .yml file of Kubernetes objects", root)
	}
	if len(skipped) > 0 {
		r.Warn(fmt.Sprintf("%s: skipped %d of %d files, which hold no Kubernetes objects, such as %s",
			root, len(skipped), len(paths), skipped[0]))
	}
	if slices.ContainsFunc(paths, isOfPartialBundle) {
		r.Warn(root + " comes from must-gather or Insights, which hold only the pods of some namespaces: " +
			"requests will read too low")
	}
	return nil
}

var dumpExtension = regexp.MustCompile(`(?i)\.(json|ya?ml)(\.gz)?$`)

// findDumps lists files in lexical order. It leaves out hidden ones, and follows no link to a directory.
func findDumps(root string) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
		hidden := relative != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || !dumpExtension.MatchString(relative) {
			return nil
		}
		path := filepath.Join(root, relative)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

var objectKey = regexp.MustCompile(`\b(apiVersion|kind|metadata)"?\s*:`)

// holdsOtherData tells a file that is none of our business from one whose objects would be missed.
func (f *file) holdsOtherData(err error) bool {
	switch {
	case f.objects > 0 || f.isNamedForRequiredKind():
		return false
	case errors.Is(err, errEmpty):
		return true
	case len(f.head) == 0: // It could not be opened.
		return false
	case !objectKey.Match(f.head):
		return true
	}
	// A bundle has objects of other kinds that do not say so. In a manifest, any of them could be a workload.
	return errors.Is(err, errNotKubernetes) && f.OtherKind == nil
}

// isNamedForRequiredKind holds for pods.json and pods/NAMESPACE.json, and for the pods-errors.json in which
// a support bundle records that it could not list them.
func (f *file) isNamedForRequiredKind() bool {
	base := strings.TrimSuffix(dumpExtension.ReplaceAllString(filepath.Base(f.name), ""), "-errors")
	parent := filepath.Base(filepath.Dir(f.name))
	for _, kind := range f.Kinds {
		if kind.Required && (base == kind.Resource || kind.Namespaced && parent == kind.Resource) {
			return true
		}
	}
	return false
}

func isOfPartialBundle(path string) bool {
	path = "/" + filepath.ToSlash(path)
	return strings.Contains(path, "/cluster-scoped-resources/") || strings.Contains(path, "/insights-operator/")
}
