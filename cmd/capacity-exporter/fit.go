package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/fitview"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

const (
	exitTooFew     exitCode = 1
	exitCannotTell exitCode = 3
)

func newFitCommand(app *kingpin.Application, sources *sourceFlags) command {
	clause := app.Command("fit", "Say how many more of a pod fit, where, and why not elsewhere. Exits 0 if enough fit, 1 if too few do, and 3 if it cannot tell.")
	f := addFitFlags(clause)
	return command{clause: clause, run: func(ctx context.Context, env environment) error {
		s, err := sources.open(env)
		if err != nil {
			return err
		}
		q, err := f.question(s)
		if err != nil {
			return err
		}
		scene, err := s.readScene(ctx, q)
		if err != nil {
			return err
		}
		answer := f.answer
		if f.user != "" && f.class == "" {
			answer = f.answerUser
		}
		verdict, err := answer(env, scene, q)
		if err != nil || verdict == fit.Enough {
			return err
		}
		return map[fit.Verdict]exitCode{fit.TooFew: exitTooFew, fit.CannotTell: exitCannotTell}[verdict]
	}}
}

func (f *fitFlags) answer(env environment, scene *fitScene, q *fitQuestion) (fit.Verdict, error) {
	workloads := q.workloads
	if q.pod.Name != "" {
		pending, err := scene.pendingWorkload(q)
		if err != nil {
			return "", fmt.Errorf("--pod: %w", err)
		}
		workloads = []fit.Workload{pending}
	}
	answer, err := scene.place(workloads...)
	if err != nil {
		return "", err
	}
	if f.output == "json" {
		return answer.Verdict, answer.WriteJSON(env.stdout)
	}
	options := fitview.Options{Style: terminal.StyleOf(env.stdout), AllNodes: f.allNodes, Additions: len(f.manifests) > 0}
	return answer.Verdict, fitview.Write(env.stdout, answer, options)
}

func (f *fitFlags) answerUser(env environment, scene *fitScene, q *fitQuestion) (fit.Verdict, error) {
	menu := &fitview.Menu{User: f.user, Classes: []fitview.Choice{}}
	for i, class := range q.classes {
		answer, err := scene.place(q.workloads[i])
		if err != nil {
			return "", err
		}
		menu.Classes = append(menu.Classes, fitview.Choice{ResourcePool: class.Pool.Name, Class: class.Name, Default: class.Default, Answer: answer})
	}
	if f.output == "json" {
		return menu.Verdict(), menu.WriteJSON(env.stdout)
	}
	return menu.Verdict(), menu.WriteTable(env.stdout, terminal.StyleOf(env.stdout))
}
