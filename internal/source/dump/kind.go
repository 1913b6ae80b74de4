package dump

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// inGroupOf matters because a custom resource may well be called Node.
func (h header) inGroupOf(kind kube.Kind) bool {
	return h.apiVersion == "" || kube.Group(h.apiVersion) == kube.Group(kind.APIVersion)
}

func (f *file) kindOf(h header) (kube.Kind, bool) {
	for _, kind := range f.Kinds {
		if kind.Name == h.kind && h.inGroupOf(kind) {
			return kind, true
		}
	}
	return kube.Kind{}, false
}

func (f *file) object(h header, value jsontext.Value) error {
	if h.kind == "" {
		return fmt.Errorf("an item of the list is %w", errNoKind)
	}
	if kube.Group(h.apiVersion) == kube.Group(kube.SnapshotVersion) && h.apiVersion != kube.SnapshotVersion {
		return fmt.Errorf("the snapshot has format %q and this release reads %s: use a newer capacity-exporter", h.apiVersion, kube.SnapshotVersion)
	}
	kind, wanted := f.kindOf(h)
	needsName := wanted
	if !wanted {
		if err := f.refuseMisspelt(h, value); err != nil || f.OtherKind == nil {
			return err
		}
		kind, wanted = f.OtherKind(h.apiVersion, h.kind)
	}
	if !wanted {
		return nil
	}
	decoded, err := f.decoder.decode(kind, value)
	if err == nil && needsName && decoded.GetName() == "" && decoded.GetGenerateName() == "" {
		err = errors.New("metadata.name: is missing")
	}
	if err == nil {
		err = f.Sink.Put(kind, decoded)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", kind.Name, nameIn(value), err)
	}
	return nil
}

// refuseMisspelt keeps a "pod" from being skipped as another kind, which would lower every total without a word.
func (f *file) refuseMisspelt(h header, value jsontext.Value) error {
	for _, kind := range f.Kinds {
		if h.inGroupOf(kind) && strings.EqualFold(strings.Trim(h.kind, " ."), kind.Name) {
			return fmt.Errorf("%s: the kind %q must be written %q", nameIn(value), h.kind, kind.Name)
		}
	}
	return nil
}
