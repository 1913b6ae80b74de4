package resourcepool

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// Manifests is the YAML of the PriorityClass and the ResourceQuota of each pool with a quota.
func (p Pools) Manifests() ([]byte, error) {
	var documents [][]byte
	for _, pool := range p.WithQuota() {
		for _, object := range []runtime.Object{pool.Priority(), pool.ResourceQuota()} {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			if err != nil {
				return nil, err
			}
			delete(fields, "status")
			document, err := yaml.Marshal(fields)
			if err != nil {
				return nil, err
			}
			documents = append(documents, document)
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}
