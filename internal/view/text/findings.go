package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

func verdictTone(verdict finding.Verdict) terminal.Tone {
	return map[finding.Verdict]terminal.Tone{
		finding.Enough: terminal.Bold, finding.CannotTell: terminal.Warning, finding.TooFew: terminal.Alarm,
	}[verdict]
}

// findingsView says how an answer's findings are written.
type findingsView struct {
	// shownElsewhere has the codes that the answer has a table or a list for.
	shownElsewhere []finding.Code
	// namesWorkloads is for an answer about several.
	namesWorkloads bool
	// noFlags is for a reader who has no command line.
	noFlags bool
	// spellings has the flags that accept a code in other words.
	spellings map[finding.Code]string
	// isOfDump is for an answer about a plain dump, which may just lack a kind.
	isOfDump bool
}

// deciding has a paragraph for each finding that counts towards the verdict, and one that says how to accept them.
func (v findingsView) deciding(r finding.Result) (texts []string) {
	const mostGaps = 10
	var acceptable []string
	deciding := r.Deciding()
	for _, f := range deciding {
		if flag := cmp.Or(v.spellings[f.Code], "--accept "+string(f.Code)); !slices.Contains(acceptable, flag) {
			acceptable = append(acceptable, flag)
		}
		isGap := len(finding.List{f}.Gaps()) > 0
		if !isGap && f.Code != finding.NoRoom && !slices.Contains(v.shownElsewhere, f.Code) {
			texts = append(texts, words.Message(f))
		}
		if f.Code == finding.NotAdmitted && !slices.Contains(v.shownElsewhere, f.Code) {
			texts = append(texts, "So nothing would replace "+words.Objects(f.Objects, 5)+".")
		}
	}
	for _, gaps := range []struct {
		code       finding.Code
		lead, next string
	}{
		{finding.UnreadKind, "Not checked: ", " A snapshot has every kind that may be listed."},
		{finding.NotModelled, "Not modelled: ", ""},
	} {
		all := words.Gaps(deciding.Only(gaps.code), v.namesWorkloads)
		if len(all) > mostGaps {
			all = append(all[:mostGaps], fmt.Sprint("and ", len(all)-mostGaps, " more"))
		}
		if v.noFlags || !v.isOfDump {
			gaps.next = ""
		}
		if len(all) > 0 {
			texts = append(texts, gaps.lead+strings.Join(all, "; ")+"."+gaps.next)
		}
	}
	isFirm := func(f finding.Finding) bool { return !f.Code.CanBeAccepted() }
	if len(acceptable) > 0 && !v.noFlags && !slices.ContainsFunc(deciding, isFirm) {
		texts = append(texts, "If you know that this is no obstacle, add "+strings.Join(acceptable, " ")+".")
	}
	return texts
}

// informing has the findings that only inform, and then one paragraph for all that were accepted.
func (v findingsView) informing(r finding.Result) (texts []string) {
	var codes []finding.Code
	objects := map[finding.Code][]finding.Object{}
	for _, f := range r.Findings {
		switch {
		case f.Accepted:
			if !slices.Contains(codes, f.Code) {
				codes = append(codes, f.Code)
			}
			objects[f.Code] = append(objects[f.Code], f.Objects...)
		case f.Verdict == "" && !slices.Contains(v.shownElsewhere, f.Code):
			texts = append(texts, words.Message(f))
		}
	}
	var accepted []string
	for _, code := range codes {
		accepted = append(accepted, strings.TrimSuffix(string(code)+" ("+words.Objects(objects[code], 3)+")", " ()"))
	}
	if len(accepted) > 0 {
		texts = append(texts, "Accepted: "+strings.Join(accepted, "; ")+".")
	}
	return texts
}

func (v findingsView) all(r finding.Result) []string { return append(v.deciding(r), v.informing(r)...) }

// commonestFirst lists the keys of some counts.
func commonestFirst[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
}
