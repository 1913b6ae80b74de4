package server

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/docstest"
)

//go:generate go test -run TestReference -update-docs .

func TestReferenceOfFitParameters(t *testing.T) {
	docstest.Check(t, "../../docs/http.md", "parameters",
		"The parameters of `"+fitPath+"` are "+docstest.CodeList(fitParameters)+".\n")
}
