package config_test

import (
	"bytes"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
)

func FuzzParse(f *testing.F) {
	for _, text := range config.SeedFiles(f) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := config.Parse(bytes.NewReader(data))
		if err != nil {
			return
		}
		if _, unnamed := parsed.NodePools[""]; unnamed {
			t.Error("accepted a pool with no name")
		}
		// A class whose pod is invalid would have no series, and nothing would say why.
		for _, class := range parsed.ResourcePools.Classes() {
			if _, err := new(admission.Policies).Admit(class.Pod()); err != nil {
				t.Errorf("accepted the class %s: %v", class.ID(), err)
			}
		}
		if _, err := parsed.ResourcePools.Manifests(); err != nil {
			t.Error(err)
		}
	})
}
