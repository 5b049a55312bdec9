package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/optimizers"
)

const defaultCheckpointEvery = 30 * time.Second

// A keeper holds the state of the fit that gives the model, as of its last iteration,
// and saves it. A nil keeper keeps nothing.
type keeper struct {
	checkpoint
	opts    *Options
	started int // runs so far in this process
	saved   time.Time
}

// newKeeper reads the checkpoint to resume from, and makes sure that the one to write can be.
func (t *task) newKeeper() (*keeper, error) {
	o := &t.opts
	if o.Checkpoint == "" && o.Resume == "" {
		return nil, nil
	}
	k := &keeper{opts: o, saved: time.Now()}
	var err error
	if k.checkpoint, err = t.blankCheckpoint(); err != nil {
		return nil, err
	}
	if o.Resume != "" {
		earlier, err := collective.Broadcast(o.ranks, 0, func() (*checkpoint, error) { return readCheckpoint(o.Resume) })
		if err != nil {
			return nil, err
		}
		if reason := earlier.mismatch(&k.checkpoint); reason != "" {
			return nil, fmt.Errorf("cannot resume from %s: %s", o.Resume, reason)
		}
		k.Runs = earlier.Runs
	}
	if !k.saves() {
		return k, nil
	}
	return k, safefile.Check(o.Checkpoint)
}

// saves reports whether this process writes the checkpoint. All ranks have the same state, so the first does.
func (k *keeper) saves() bool { return k.opts.Checkpoint != "" && k.opts.ranks.Rank() == 0 }

// keeperOf returns the keeper of a stage. Folds have none, and are fitted afresh.
func (t *task) keeperOf(stage string) *keeper {
	if stage != "" {
		return nil
	}
	return t.keeper
}

// Keep follows the next run of an optimizer, having moved it on to where an earlier one
// stopped. An exact run gets its whole state back; any other only its point, in start.
func (k *keeper) Keep(run *optimizers.Options, start []float64, exact bool) error {
	return k.keep(run, start, exact, &watchState{})
}

func (k *keeper) keep(run *optimizers.Options, start []float64, exact bool, watch *watchState) error {
	if k == nil {
		return nil
	}
	place := k.started
	if k.started++; place < len(k.Runs) {
		saved := k.Runs[place]
		if run.Epochs > 0 && saved.Iteration > run.Epochs {
			return fmt.Errorf("cannot resume from %s: it has run %s, and the budget of %d counts them too; raise it",
				k.opts.Resume, words.Count(saved.Iteration, "iteration"), run.Epochs)
		}
		if run.Resume, *watch = saved.Snapshot, saved.Watch.clone(); len(saved.X) == len(start) {
			copy(start, saved.X)
		}
	}
	if !k.saves() {
		return nil
	}
	observer := run.Observer
	run.Observer = func(r optimizers.Record) (err error) {
		if observer != nil {
			err = observer(r)
		}
		if err == nil || errors.Is(err, optimizers.ErrStop) {
			k.record(place, r, exact, watch)
		}
		return err
	}
	return nil
}

// record copies the state at every iteration, since an interruption comes in the middle of the next.
func (k *keeper) record(place int, r optimizers.Record, exact bool, watch *watchState) {
	for len(k.Runs) <= place {
		k.Runs = append(k.Runs, savedRun{})
	}
	state := &k.Runs[place]
	*state = savedRun{Iteration: r.Iteration} // lets go of the last before copying the next
	if state.Watch = watch.clone(); exact {
		state.Snapshot = r.Snapshot()
	} else {
		state.X = slices.Clone(r.X)
	}
	if time.Since(k.saved) >= cmp.Or(k.opts.CheckpointEvery, defaultCheckpointEvery) {
		// A full disk is no reason to drop the fit. If it stays full, the last save says so.
		_ = k.write(k.opts.Checkpoint)
		k.saved = time.Now()
	}
}

// finish saves the last state, unless the run diverged or never began.
func (k *keeper) finish(r *Result) error {
	if k == nil || !k.saves() || len(k.Runs) == 0 || r != nil && r.Status == Diverged {
		return nil
	}
	err := k.write(k.opts.Checkpoint)
	if err != nil && r != nil && !r.Status.Finished() {
		r.Notes = append(r.Notes, fmt.Sprintf("The checkpoint was not saved: %v.", err))
	}
	return err
}
