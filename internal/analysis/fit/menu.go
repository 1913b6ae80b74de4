package fit

import (
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Menu is the classes that one user may pick from, each answered as if it alone were started.
type Menu struct {
	User    string   `json:"user"`
	Classes []Choice `json:"-"`
}

// Choice is one class and its answer.
type Choice struct {
	ResourcePool string  `json:"resourcePool"`
	Class        string  `json:"class"`
	Default      bool    `json:"default"`
	Answer       *Answer `json:"-"`
}

// Verdict is that of the class with the best prospects.
func (m *Menu) Verdict() finding.Verdict {
	return slices.MinFunc(m.Classes, func(a, b Choice) int {
		return a.Answer.Verdict.Compare(b.Answer.Verdict)
	}).Answer.Verdict
}

// AskEach answers a question about a user's classes, each as if it alone were started.
func AskEach(ctx context.Context, view *state.View, q *Question) (*Menu, error) {
	menu := &Menu{User: q.User, Classes: []Choice{}}
	for i, class := range q.classes {
		one := *q
		one.Workloads, one.classes = q.Workloads[i:i+1], q.classes[i:i+1]
		answer, err := Ask(ctx, view, &one)
		if err != nil {
			return nil, err
		}
		choice := Choice{ResourcePool: class.Pool.Name, Class: class.Name, Default: class.Default, Answer: answer}
		menu.Classes = append(menu.Classes, choice)
	}
	return menu, nil
}
