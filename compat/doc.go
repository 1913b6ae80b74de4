// Package compat tests the built programs from outside. It imports nothing of the product, so it holds while
// the code behind the programs moves.
//
// The files in testdata/golden are the whole output of capacity-exporter on the example cluster. They are no
// oracle: the program wrote them, so they do not show that a figure is right. They make any change show in
// review. To rewrite them, run "go generate ./compat" and read the diff.
//
// Each directory testdata/release-COMMIT has what that release promised, a fact to a line, and the inputs that
// show it. A later release may add facts, but must keep these. Nothing rewrites them: to break a promise on
// purpose, delete its line and say why in the commit. Many JSON fields are left out when empty, so where a better
// answer no longer shows one, add a question that does to that release's questions.txt.
//
// To add a release, check it out, list it in releases, give it its inputs, and run "go test -run TestRelease -freeze".
//
// The tests named TestManual follow the README and the docs as a reader would.
package compat

//go:generate go test -run TestGolden -update .
