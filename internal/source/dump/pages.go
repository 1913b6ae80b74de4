package dump

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
)

// pages checks that a list which the API server sent in pages is there in full, in any files and any order.
type pages struct {
	lists map[pagedListKey]*pagedList
	// continued has the lists with a page that is not the last, in the order of reading.
	continued []*pagedList
}

// pagedListKey is what the pages of one list have in common.
type pagedListKey struct{ kind, resourceVersion string }

type pagedList struct {
	kind string
	// file has a page that is not the last.
	file        string
	hasLastPage bool
	// items is how many were read, and leastItems how many there are according to remainingItemCount.
	items, leastItems int64
}

func (p *pages) add(file string, page *document) {
	var fields struct {
		Metadata struct {
			ResourceVersion    string `json:"resourceVersion"`
			Continue           string `json:"continue"`
			RemainingItemCount int64  `json:"remainingItemCount"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(page.members, &fields, rereadOptions()...)
	metadata := fields.Metadata
	if metadata.Continue == "" && metadata.ResourceVersion == "" {
		return
	}
	key := pagedListKey{page.kind, metadata.ResourceVersion}
	list := p.lists[key]
	if list == nil {
		list = &pagedList{kind: cmp.Or(page.kind, "list")}
		p.lists[key] = list
	}
	list.items += page.items
	list.leastItems = max(list.leastItems, page.items+metadata.RemainingItemCount)
	switch {
	case metadata.Continue == "":
		list.hasLastPage = true
	case list.file == "":
		list.file = file
		p.continued = append(p.continued, list)
	}
}

func (p *pages) checkComplete() error {
	for _, list := range p.continued {
		if !list.hasLastPage || list.items < list.leastItems {
			return fmt.Errorf("%s: metadata.continue says that this is one page of a longer %.63s: "+
				"give every page, or use kubectl get -o json, which fetches them all", list.file, list.kind)
		}
	}
	return nil
}
