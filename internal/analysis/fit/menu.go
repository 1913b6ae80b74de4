package fit

import "github.com/capacity-exporter/capacity-exporter/internal/state"

// Menu is the classes that one user may pick from, each answered as if it alone were started.
type Menu struct {
	User    string   `json:"user"`
	Classes []Choice `json:"classes"`
}

// Choice is one class and its answer.
type Choice struct {
	ResourcePool string `json:"resourcePool"`
	Class        string `json:"class"`
	Default      bool   `json:"default"`
	*Answer
}

// Verdict is that of the class with the best prospects.
func (m *Menu) Verdict() Verdict {
	best := TooFew
	for _, choice := range m.Classes {
		if choice.Verdict != TooFew && best != Enough {
			best = choice.Verdict
		}
	}
	return best
}

// AskEach answers a question about a user's classes, each as if it alone were started.
func AskEach(view *state.View, q *Question) (*Menu, error) {
	menu := &Menu{User: q.User, Classes: []Choice{}}
	for i, class := range q.classes {
		answer, err := Ask(view, &Question{Workloads: q.Workloads[i : i+1], classes: q.classes[i : i+1]})
		if err != nil {
			return nil, err
		}
		choice := Choice{ResourcePool: class.Pool.Name, Class: class.Name, Default: class.Default, Answer: answer}
		menu.Classes = append(menu.Classes, choice)
	}
	return menu, nil
}
