package train

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/train/internal/path"
)

// walkAbreast walks the one path in all the folds at once, each on a core. With whole, it also
// follows it on all the rows. A wide table's folds hold too few rows to show alone that the path
// overfits, so they stop after each stretch to see if they show it together.
func (u *tuning) walkAbreast(split *design.Split, folds int, whole bool) []foldWalk {
	const mostAbreast = 10 // as each keeps its memory meanwhile
	penalties, stride := u.paths[0], path.Stretch
	if split.Rows() < path.EnoughHeld || folds > mostAbreast {
		stride = len(penalties)
	}
	walks, going := make([]foldWalk, folds), make([]*path.Validation, folds)
	var ahead *path.Walk
	for end := stride; ; end += stride {
		u.setup.rows.Pool.Run(1+folds, func(_, task int) {
			if task == 0 {
				if whole {
					ahead, whole = u.followAhead(ahead, end)
				}
				return
			}
			k := task - 1
			if end == stride {
				going[k], walks[k] = u.startFold(split.Fold(k, folds))
			}
			if v := going[k]; v != nil {
				walks[k].err = v.Advance(end, u.solved)
				walks[k].losses = [][]float64{v.Losses}
			}
			if end >= len(penalties) {
				going[k] = nil
			}
		})
		if end >= len(penalties) || mayStop(walks, going) {
			return walks
		}
	}
}

// startFold returns no validation if the fold fails, or can say nothing about the penalty.
func (u *tuning) startFold(kept, held design.Rows) (*path.Validation, foldWalk) {
	unit, matrix, err := u.fold(kept, held)
	if matrix == nil {
		return nil, foldWalk{err: err}
	}
	v, err := path.NewValidation(unit, matrix, u.paths[0])
	if err != nil {
		v = nil
	}
	return v, foldWalk{held: matrix, err: err}
}

// mayStop reports whether a fold has failed, or they all overfit.
func mayStop(walks []foldWalk, going []*path.Validation) (stop bool) {
	var telling []*path.Validation
	for k, v := range going {
		if walks[k].err != nil {
			return true
		}
		if v != nil {
			telling = append(telling, v)
		}
	}
	if telling == nil {
		return true
	}
	stop, walks[0].err = path.Overfit(telling...)
	return stop || walks[0].err != nil
}

// followAhead keeps the solutions on all the rows up to end, and starts their walk if it is nil. If
// that fails, follow will meet the same error.
func (u *tuning) followAhead(w *path.Walk, end int) (_ *path.Walk, ok bool) {
	var err error
	if w == nil {
		w, err = path.NewWalk(u.unit, u.paths[0])
	}
	if err == nil {
		err = w.Advance(end, func(_ int, theta []float64) error {
			u.ahead = append(u.ahead, path.NewSparse(theta))
			return u.solved()
		})
	}
	return w, err == nil
}
