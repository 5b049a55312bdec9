package train

import (
	"context"
	"errors"
	"fmt"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/optimizers"
)

// A Reducer lets several processes make one fit, by adding up their sums over rows. Each reads
// its table with [datasets.ReadShare], makes the same call with the same options, and gets the
// same result. An error, an ended context or an observer's stop on one rank holds for all.
type Reducer = datasets.Reducer

// together does some work in step with the other ranks, if there are any. They all run the same
// optimizer on the same totals, so the work may branch on those but never on its own rows.
func together[T any](ctx context.Context, table *datasets.Table, opts Options, work func(context.Context, *datasets.Table, Options) (*T, error)) (*T, error) {
	if table == nil {
		return nil, errors.New("train: the table is nil; check the error from reading it")
	}
	if opts.ranks, ctx = collective.Begin(ctx, opts.Reducer); opts.ranks != nil {
		opts.Observer = agreedObserver(opts.ranks, opts.Observer)
	}
	if err := opts.checkRanks(table); err != nil {
		return nil, asFields(opts.ranks.End(err))
	}
	result, err := work(ctx, table, opts)
	return result, asFields(opts.ranks.End(err))
}

// checkRanks makes sure that the ranks have their own shares, and were asked for one thing.
func (o *Options) checkRanks(table *datasets.Table) error {
	for _, t := range []*datasets.Table{table, o.Test} {
		if t == nil {
			continue
		}
		if s := t.Share(); s.Rank != o.ranks.Rank() || s.Ranks != o.ranks.Size() {
			return optionError{fmt.Errorf("%s was read by rank %d of %d, and this is rank %d of %d; give datasets.ReadShare and the Options the same Reducer",
				t.Name(), s.Rank, s.Ranks, o.ranks.Rank(), o.ranks.Size())}
		}
	}
	if o.ranks == nil {
		return nil
	}
	options := fmt.Sprint(o.savedFlags(), o.Target, o.Features, o.Ignore, o.termNames(), o.Epochs, o.MaxIter, o.Test != nil, o.Report, o.Threshold, o.TuneThreshold, o.Interval, o.Checkpoint != "", o.Resume != "")
	if err := collective.Same(o.ranks, options, optionError{errors.New("the ranks were given different options; give them all the same")}); err != nil {
		return err
	}
	return collective.Same(o.ranks, kernel.Path(), errUnlikeProcessors)
}

var errUnlikeProcessors = errors.New("the ranks' processors round differently, so their steps would part; " +
	"use machines of one kind, or set GODEBUG=cpu.avx512f=off for all ranks if only some have AVX-512")

// agreedObserver stops every rank at the iteration at which any rank's observer asks to.
func agreedObserver(ranks *collective.Group, observer func(Progress) error) func(Progress) error {
	return func(p Progress) (own error) {
		if observer != nil {
			own = observer(p)
		}
		if own != nil && !errors.Is(own, optimizers.ErrStop) {
			return ranks.Fail(own)
		}
		stop, err := collective.Any(ranks, own != nil)
		if err == nil && stop {
			return optimizers.ErrStop
		}
		return err
	}
}

// rowsOf returns all of a table's rows.
func (o *Options) rowsOf(ctx context.Context, table *datasets.Table) design.Rows {
	return design.Rows{Context: ctx, Table: table, Pool: parallel.New(o.Threads), Ranks: o.ranks}
}
