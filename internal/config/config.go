// Package config reads the optional YAML configuration, strictly: every error
// names its line.
package config

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const formatVersion = 1

// Config is a checked configuration. Its zero value is that of no file.
type Config struct {
	NodePools     map[string]ledger.PoolRules
	ResourcePools resourcepool.Pools
	// Idle is nil unless idle workloads are to be reported.
	Idle *IdleRules
	// Prices is nil unless the file has some. Nothing about money is shown without them.
	Prices *ledger.Prices
	// Accept has the findings that are to change no verdict.
	Accept finding.Acceptances
}

// file is the format as it is written.
type file struct {
	Version       int            `yaml:"version"`
	NodePools     []nodePool     `yaml:"nodePools"`
	ResourcePools []resourcePool `yaml:"resourcePools"`
	Classes       []class        `yaml:"classes"`
	Idle          *idleRules     `yaml:"idle"`
	Prices        *prices        `yaml:"prices"`
	Accept        []acceptance   `yaml:"accept"`
}

// Parse reads a configuration.
func Parse(raw io.Reader) (Config, error) {
	text := transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	if err != nil {
		return Config{}, err
	}
	if len(data) > maxFileBytes {
		return Config{}, errors.New("larger than the limit of 1 MiB")
	}
	root, err := onlyDocument(data)
	if err != nil {
		return Config{}, err
	}
	if err := new(sizeCheck).check(root.node, 0); err != nil {
		return Config{}, err
	}
	// The version comes first: the keys of a later format are not misspellings.
	if err := checkVersion(root); err != nil {
		return Config{}, err
	}
	var written file
	if err := decodeStrictly(root, &written); err != nil {
		return Config{}, err
	}
	c := &checker{}
	config := Config{
		NodePools:     nodePoolRules(c, root.at("nodePools"), written.NodePools),
		ResourcePools: written.resourcePools(c, root),
		Prices:        written.prices(c, root),
		Accept:        acceptances(c, root.at("accept"), written.Accept),
	}
	config.Idle = written.Idle.build(c, root.at("idle"), config.ResourcePools)
	if c.err != nil {
		return Config{}, c.err
	}
	return config, nil
}

func checkVersion(root place) error {
	switch version := root.at("version"); {
	case !version.exists:
		return root.errorf("the file must say which format it has: add \"version: %d\"", formatVersion)
	case version.node.Value != fmt.Sprint(formatVersion):
		return version.errorf("this release reads format %d, not %q", formatVersion, version.node.Value)
	}
	return nil
}
