// Package compat tests the built programs from outside. It imports nothing of the product, so it holds while
// the code behind the programs moves.
//
// The files in testdata/golden are the whole output of capacity-exporter on the example cluster. They are no
// oracle: the program wrote them, so they do not show that a figure is right. They make any change show in
// review. To rewrite them, run "go generate ./compat" and read the diff.
package compat

//go:generate go test -run TestGolden -update .
