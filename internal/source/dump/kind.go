package dump

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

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

// putObject hands an object to the sink, if it is of a kind that is wanted.
func (f *file) putObject(h header, value jsontext.Value) error {
	if h.kind == "" {
		h.kind = inferKind(value)
	}
	switch {
	case h.kind == "":
		return errNoKind
	case h.kind == "Status" && kube.Group(h.apiVersion) == "":
		return statusError(value)
	case kube.Group(h.apiVersion) == kube.Group(kube.SnapshotVersion) && h.apiVersion != kube.SnapshotVersion:
		return fmt.Errorf("the snapshot has format %q and this release reads %s: use a newer capacity-exporter",
			h.apiVersion, kube.SnapshotVersion)
	}
	kind, known := f.kindOf(h)
	wanted := known
	if !known {
		if err := f.refuseMisspelt(h, value); err != nil || f.OtherKind == nil {
			return err
		}
		kind, wanted = f.OtherKind(h.apiVersion, h.kind)
	}
	if !wanted || kind.Only.Name != "" && nameIn(value) != kind.Only.String() {
		return nil
	}
	f.objects++
	decoded, err := f.decoder.decode(kind, value)
	if err == nil && known {
		err = f.checkObject(decoded, value)
	}
	if err == nil {
		err = f.Sink.Put(kind, decoded)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", kind.Name, nameIn(value), err)
	}
	return nil
}

func (f *file) checkObject(object kube.Object, value jsontext.Value) error {
	if object.GetName() == "" && object.GetGenerateName() == "" {
		return errors.New("metadata.name: is missing")
	}
	if err := refuseSnakeCase(value); err != nil {
		return err
	}
	return f.identities.check(object)
}

// inferKind recognises a node or a pod, without which the totals would be too low. Go programs that save what
// client-go gave them, as OpenShift Insights and older support bundles do, write no kind.
func inferKind(value jsontext.Value) string {
	var fields struct {
		Spec struct {
			Containers []struct{} `json:"containers"`
		} `json:"spec"`
		Status struct {
			Allocatable *struct{} `json:"allocatable"`
			NodeInfo    *struct{} `json:"nodeInfo"`
		} `json:"status"`
	}
	_ = json.Unmarshal(value, &fields, rereadOptions()...)
	switch {
	case fields.Status.Allocatable != nil || fields.Status.NodeInfo != nil:
		return kube.Node.Name
	case fields.Spec.Containers != nil:
		return kube.Pod.Name
	}
	return ""
}

// statusError quotes the refusal that the API server sent in place of a list.
func statusError(value jsontext.Value) error {
	var status struct {
		Status  string `json:"status"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(value, &status, rereadOptions()...)
	if status.Status == "Success" {
		return nil
	}
	return fmt.Errorf("holds the API server's refusal in place of objects: %.300q",
		strings.Trim(status.Reason+": "+status.Message, ": "))
}

// refuseMisspelt keeps a "pod" from being skipped as another kind, which would lower every total without a word.
func (f *file) refuseMisspelt(h header, value jsontext.Value) error {
	meant := strings.Trim(norm.NFKC.String(h.kind), " .")
	for _, kind := range f.Kinds {
		if h.inGroupOf(kind) && strings.EqualFold(meant, kind.Name) {
			return fmt.Errorf("%s: the kind %q must be written %q", nameIn(value), h.kind, kind.Name)
		}
	}
	return nil
}
