// Package advicefile reads the requests that rightsize -o json advises.
package advicefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const (
	mostRequestsBytes = 128 << 20
	notRightsizeJSON  = "it should be the output of rightsize -o json"
)

// advisedWorkload is the part of rightsize's JSON that changes requests.
type advisedWorkload struct {
	Namespace, Kind, Name string
	// BlockedBy is set if no node or quota would hold the advice.
	BlockedBy  []json.RawMessage
	Containers []struct {
		Name        string
		CPU, Memory advisedRequest
	}
}

// advisedRequest has a number or, if a person has edited it, perhaps a quantity such as "250m".
type advisedRequest struct{ Recommended json.RawMessage }

// Read reads the advice in the output of rightsize -o json.
func Read(raw io.Reader, warn func(string)) ([]kube.RequestChange, error) {
	workloads, err := decodeAdvice(raw)
	if err != nil {
		return nil, err
	}
	var changes []kube.RequestChange
	seen, blocked := map[kube.RequestChange]bool{}, 0
	for i, w := range workloads {
		if w.Namespace == "" || w.Kind == "" || w.Name == "" || w.Containers == nil {
			return nil, fmt.Errorf("workloads[%d] needs a namespace, a kind, a name and containers", i)
		}
		if len(w.BlockedBy) > 0 {
			blocked++
			continue
		}
		for _, c := range w.Containers {
			change := kube.RequestChange{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name, Container: c.Name}
			cpu, cpuErr := c.CPU.parse(amount.CPU)
			memory, memoryErr := c.Memory.parse(amount.Memory)
			err := cmp.Or(cpuErr, memoryErr)
			switch {
			case c.Name == "":
				err = errors.New("it has no name")
			case seen[change]:
				err = errors.New("it is listed twice")
			}
			if err != nil {
				return nil, fmt.Errorf("container %q of %s %s/%s: %w", c.Name, w.Kind, w.Namespace, w.Name, err)
			}
			seen[change] = true
			if cpu.Known || memory.Known {
				change.CPU, change.Memory = cpu, memory
				changes = append(changes, change)
			}
		}
	}
	if blocked > 0 {
		warn(fmt.Sprintf("workloads that keep their requests, since their advice has a blockedBy: %d", blocked))
	}
	if len(changes) == 0 {
		warn("no request changes, since no container has a recommended one")
	}
	return changes, nil
}

func decodeAdvice(raw io.Reader) ([]advisedWorkload, error) {
	text := transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, mostRequestsBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > mostRequestsBytes:
		return nil, fmt.Errorf("larger than the limit of %d MiB", mostRequestsBytes>>20)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, errors.New("is empty: " + notRightsizeJSON)
	}
	var document struct{ Workloads []advisedWorkload }
	err = json.Unmarshal(data, &document)
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w; %s", lineAt(syntax.Offset), err, notRightsizeJSON)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: did not expect this %s; %s",
			lineAt(wrong.Offset), wrong.Value, notRightsizeJSON)
	}
	if err == nil && document.Workloads == nil {
		err = errors.New(`has no "workloads": ` + notRightsizeJSON)
	}
	return document.Workloads, err
}

func (r advisedRequest) parse(resource amount.Resource) (amount.Optional, error) {
	// Beyond these the unit was surely mistaken: millicores for cores, or Mi for bytes.
	const mostMillicores, leastBytes, mostBytes = 10_000_000, 1 << 20, 1 << 50
	text := strings.Trim(string(r.Recommended), `"`)
	if r.Recommended == nil || text == "null" {
		return amount.Optional{}, nil
	}
	value, err := resource.Parse(text)
	switch {
	case err != nil:
		return amount.Optional{}, fmt.Errorf("%s: %w", resource, err)
	case resource == amount.CPU && value > mostMillicores:
		return amount.Optional{}, fmt.Errorf(
			`cpu: %s is no container's: write cores, or a quantity such as "250m"`, text)
	case resource == amount.Memory && value != 0 && (value < leastBytes || value > mostBytes):
		return amount.Optional{}, fmt.Errorf(
			`memory: %s is no container's: write bytes, or a quantity such as "1Gi"`, text)
	}
	return amount.Some(value), nil
}
