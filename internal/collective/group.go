// Package collective keeps the ranks of a job in step, given only a way to add up their numbers.
//
// A rank that stopped by itself would leave the others waiting for ever. So every exchange
// begins with a message of one fixed size, in which a rank can say instead that it has failed,
// or that it was interrupted. All ranks then learn of it at the same point in their work.
package collective

import (
	"context"
	"errors"
)

// A Reducer replaces values by their totals over all ranks.
type Reducer interface {
	Rank() int
	Size() int
	Sum(values []float64) error
}

// The fields of the message that begins an exchange. A short sum travels within it.
const (
	failures = iota
	interruptions
	lengths
	squaredLengths
	payload
	messageSize = 64
)

// ending is what a rank that has no more to sum gives for a length. Others give theirs modulo this.
const ending = 65521

// ErrOutOfStep is what all ranks get if they do not ask for the same sums.
var ErrOutOfStep = errors.New("the ranks fell out of step; run the same release with the same flags on all of them")

// A Group is the ranks at one piece of work, which each of them closes with [Group.End].
// One goroutine may use it. A nil Group is a process on its own.
type Group struct {
	reducer Reducer
	parent  context.Context
	cancel  context.CancelCauseFunc
	stopped error // why the ranks have all stopped exchanging
	message [messageSize]float64
}

// Begin returns the group, and a context that ends at the same exchange on every rank once
// ctx has ended on any. The group is nil unless there are several ranks.
func Begin(ctx context.Context, r Reducer) (*Group, context.Context) {
	if r == nil || r.Size() == 1 {
		return nil, ctx
	}
	agreed, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	return &Group{reducer: r, parent: ctx, cancel: cancel}, agreed
}

// Rank numbers this process from 0.
func (g *Group) Rank() int {
	if g == nil {
		return 0
	}
	return g.reducer.Rank()
}

// Size returns the number of ranks.
func (g *Group) Size() int {
	if g == nil {
		return 1
	}
	return g.reducer.Size()
}

// Sum replaces values by their totals over all ranks. Once it has failed, it always does.
func (g *Group) Sum(values []float64) error {
	if g == nil {
		return nil
	}
	clear(g.message[:])
	short := copy(g.message[payload:], values) == len(values)
	if g.parent.Err() != nil {
		g.message[interruptions] = 1
	}
	if err := g.exchange(len(values)%ending, nil); err != nil {
		return err
	}
	if short {
		copy(values, g.message[payload:])
	} else {
		g.stopped = g.reducer.Sum(values)
	}
	return g.stopped
}

// Fail stops all ranks with an error that perhaps only this one has met. It returns the error
// that they agree on, which is the lowest rank's. It does nothing if err is nil.
func (g *Group) Fail(err error) error {
	if err == nil {
		return nil
	}
	return g.End(err)
}

// End waits for the other ranks to end, and returns the error of the lowest that has one.
func (g *Group) End(err error) error {
	if g == nil || g.stopped != nil && err != nil {
		return err
	}
	clear(g.message[:])
	if err != nil {
		g.message[failures] = 1
	}
	return g.exchange(ending, err)
}

// exchange adds up the ranks' messages, and acts on their news.
func (g *Group) exchange(length int, own error) error {
	if g.stopped != nil {
		return g.stopped
	}
	m, n, size := &g.message, float64(length), float64(g.Size())
	m[lengths], m[squaredLengths] = n, n*n
	switch err := g.reducer.Sum(m[:]); {
	case err != nil:
		g.stopped = err
	case m[interruptions] > 0:
		g.cancel(context.Cause(g.parent))
		g.stopped = context.Canceled
	case m[failures] > 0:
		g.stopped = g.firstFailure(own)
	case m[lengths] != size*n || m[squaredLengths] != size*n*n: // the lengths have a variance
		g.stopped = ErrOutOfStep
	}
	return g.stopped
}

// firstFailure keeps a rank's own error, and so its type, if that says the same as the first.
func (g *Group) firstFailure(own error) error {
	var text []byte
	if own != nil {
		text = []byte(own.Error())
	}
	texts, err := gatherBytes(g.reducer, text)
	for _, first := range texts {
		if len(first) > 0 && string(first) != string(text) {
			return errors.New(string(first))
		} else if len(first) > 0 {
			return own
		}
	}
	return errors.Join(err, ErrOutOfStep)
}
