package config

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

type acceptance struct {
	Code      string `yaml:"code"`
	Namespace string `yaml:"namespace"`
	Name      string `yaml:"name"`
	// Reason is for whoever reads the file.
	Reason string `yaml:"reason"`
}

func acceptances(c *checker, list place, written []acceptance) (all finding.Acceptances) {
	for i, one := range written {
		here := list.item(i)
		c.require(one.Code != "", here.at("code"), "is missing")
		code, err := finding.ParseCode(one.Code)
		c.require(err == nil, here.at("code"), "%w", err)
		c.syntax(here.at("namespace"), one.Namespace, "a namespace", validation.IsDNS1123Label)
		all = append(all, finding.Acceptance{Code: code, Namespace: one.Namespace, Name: one.Name})
	}
	return all
}
