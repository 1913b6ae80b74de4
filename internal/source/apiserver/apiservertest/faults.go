package apiservertest

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Refuse is a fault that answers the requests for these kinds with an error status.
func Refuse(code int, kinds ...kube.Kind) Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !slices.ContainsFunc(kinds, func(kind kube.Kind) bool { return kind.Path() == r.URL.Path }) {
			return false
		}
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":"refused"}`, code)
		return true
	}
}

// BrokenStreams lists the ways in which proxies spoil a streamed list.
// Each sends this one object, and no closing bookmark.
func BrokenStreams(object string) map[string]Fault {
	sending := func(stays bool, changes ...watch.EventType) Fault {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if !r.URL.Query().Has("sendInitialEvents") {
				return false
			}
			for _, change := range changes {
				fmt.Fprintf(w, `{"type":%q,"object":%s}`, change, object)
			}
			_ = http.NewResponseController(w).Flush()
			// An event each second keeps the stream from timing out.
			for stays {
				select {
				case <-r.Context().Done():
					return true
				case <-time.After(time.Second):
				}
				for _, change := range changes[1:] {
					fmt.Fprintf(w, `{"type":%q,"object":%s}`, change, object)
				}
				_ = http.NewResponseController(w).Flush()
			}
			return true
		}
	}
	return map[string]Fault{
		"it ends":                          sending(false, watch.Added),
		"it falls silent":                  sending(true, watch.Added),
		"it goes on to ordinary events":    sending(true, watch.Added, watch.Modified),
		"it goes on to ordinary bookmarks": sending(true, watch.Added, watch.Bookmark),
	}
}
