package finding

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func accepting(t *testing.T, texts string) (all Acceptances) {
	t.Helper()
	for _, text := range strings.Fields(texts) {
		acceptance, err := ParseAcceptance(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, acceptance)
	}
	return all
}

func TestTheVerdictIsTheWorstThatIsNotAccepted(t *testing.T) {
	web := Object{Kind: "Pod", Namespace: "shop", Name: "web-x1", Workload: "web"}
	db := Object{Kind: "Pod", Namespace: "data", Name: "db-0", Workload: "db"}
	preempts, budget := Preempts.About(Detail{}, web, db), BudgetBlocks.About(Detail{}, db)
	unread := UnreadKind.About(Detail{}, Named("Node", "n1")[0], Object{Kind: "LimitRange"})
	for name, c := range map[string]struct {
		findings List
		accepted string
		want     Verdict
	}{
		"no finding is a yes":                    {nil, "", Enough},
		"one that informs is a yes":              {List{Assumption.About(Detail{}), preempts.Informing()}, "", Enough},
		"the worst wins, in any order":           {List{preempts, budget}, "", TooFew},
		"the next worst is left":                 {List{preempts, budget}, "budget_blocks", CannotTell},
		"every object must be accepted":          {List{preempts}, "preempts:shop", CannotTell},
		"by its name or by its workload's":       {List{preempts}, "preempts:shop/web preempts:data/db-0", Enough},
		"a name in another namespace is not it":  {List{budget}, "budget_blocks:shop/db", TooFew},
		"another code's namespace is not it":     {List{budget}, "preempts:data", TooFew},
		"a node and a kind need no namespace":    {List{unread}, "unread_kind:n1 unread_kind:limitrange", Enough},
		"a namespace accepts no kind":            {List{unread}, "unread_kind:n1 unread_kind:shop", CannotTell},
		"nor a finding that is about no objects": {List{DependsOnOrder.About(Detail{})}, "depends_on_order:shop", CannotTell},
	} {
		if got := c.findings.Judge(accepting(t, c.accepted)); got.Verdict != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestBadAcceptancesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"preemts":           "did you mean preempts?",
		"no_room":           "cannot be accepted",
		"search_incomplete": "cannot be accepted",
		"preempts:":         "should be CODE",
		"preempts:shop/":    "should be CODE",
		"preempts:a/b/c":    "should be CODE",
	} {
		if _, err := ParseAcceptance(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAcceptingKeepsEveryObjectAndNeverMakesTheVerdictWorse(t *testing.T) {
	codes := Codes()
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		code := func() Code { return codes[random.IntN(len(codes))] }
		var findings List
		for i := range random.IntN(8) {
			object := Object{Namespace: fmt.Sprint("ns", random.IntN(2)), Name: fmt.Sprint(i)}
			findings = append(findings, code().About(Detail{}, object))
		}
		var accepted Acceptances
		before := findings.Judge(nil)
		for range 20 {
			accepted = append(accepted, Acceptance{Code: code(), Namespace: []string{"", "ns0"}[random.IntN(2)]})
			after, objects := findings.Judge(accepted), 0
			for _, f := range after.Findings {
				objects += len(f.Objects)
			}
			isWaived := findings.Has(NoRoom) && after.Verdict != TooFew
			if after.Verdict.Compare(before.Verdict) > 0 || objects != len(findings) || isWaived {
				t.Fatalf("seed %d: %+v became %+v", seed, before, after)
			}
			before = after
		}
	}
}
