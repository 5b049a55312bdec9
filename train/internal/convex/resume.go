package convex

import "github.com/descent/descent/optimizers"

// A Keeper saves runs as they go, and carries on from saved ones.
type Keeper interface {
	// Keep is called before each run. If the run is exact, the optimizer's snapshot is its
	// whole state; otherwise it can only start again from a saved point, put in start.
	Keep(run *optimizers.Options, start []float64, exact bool) error
}

// keep hands a run to the problem's keeper. The methods of this package lean on models
// of the curvature that no snapshot holds.
func (p plan) keep(run *optimizers.Options, start []float64) error {
	if p.Keeper == nil {
		return nil
	}
	textbook := p.problem.Batches.Eval != nil
	if err := p.Keeper.Keep(run, start, textbook); err != nil || run.Resume == nil || p.Minibatches.Unjudged {
		return err
	}
	return p.judge.guide.refresh(start) // as the first run's judge did
}
