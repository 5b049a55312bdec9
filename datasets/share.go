package datasets

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/descent/descent/internal/collective"
)

// A Reducer joins the processes, or ranks, that work on one table together.
type Reducer interface {
	// Rank numbers this process from 0, and Size counts them all.
	Rank() int
	Size() int
	// Sum replaces values by their totals over all ranks, with the same bits on each. The
	// ranks make the same calls in the same order, from the goroutine that called the library.
	Sum(values []float64) error
}

// A Share says which part of the data a table holds.
type Share struct {
	Rank, Ranks int
	// Before counts the rows of the lower ranks, and Total those of them all.
	Before, Total int
}

// Share returns the table's place among the shares that [ReadShare] made. Any other table is
// the one share of one rank.
func (t *Table) Share() Share {
	if t.share == nil {
		return Share{Ranks: 1, Total: t.Rows()}
	}
	return *t.share
}

// ReadShare is [Read] for several ranks, which all call it with the same options and paths.
// Each gets a run of the rows, in the ranks' order, and reads little else. UTF-8 text is divided
// by bytes, and other files are dealt whole, so a share may be empty.
//
// The columns, their faults and the notes are those that Read would give, and an error on one
// rank is returned on all. With a nil Reducer it is Read.
func ReadShare(ctx context.Context, r Reducer, opts Options, paths ...string) (*Table, error) {
	ranks, _ := collective.Begin(ctx, r)
	if ranks == nil {
		return Read(ctx, opts, paths...)
	}
	inputs, err := pathInputs(ctx, paths)
	if err != nil {
		return nil, ranks.End(err)
	}
	return readShare(ctx, ranks, opts, inputs)
}

func readShare(ctx context.Context, ranks *collective.Group, opts Options, inputs []*input) (t *Table, err error) {
	defer func() {
		if err = ranks.End(err); err != nil {
			t = nil
		}
	}()
	if err := checkShared(ranks, inputs); err != nil {
		return nil, err
	}
	p, err := newPlan(ctx, opts)
	if err != nil {
		return nil, err
	}
	d, err := divide(ranks, p, inputs)
	if err != nil {
		return nil, err
	}
	return p.follow(func(attempt *pass) (*Table, error) { return sharedPass{attempt, d, ranks}.read() })
}

// checkShared makes sure that the ranks are dividing the same files.
func checkShared(ranks *collective.Group, inputs []*input) error {
	var list strings.Builder
	for _, in := range inputs {
		if in.stream != nil {
			return fmt.Errorf("%s cannot be divided among ranks; save it to a file that they can all read", in.name)
		}
		fmt.Fprintln(&list, in.name, in.size)
	}
	return collective.Same(ranks, list.String(),
		errors.New("the ranks see files of different names or sizes; put the data where all of them can read it, at one path"))
}

// A sharedPass is one rank's reading of its share, and what it then learns from the others.
type sharedPass struct {
	*pass
	*division
	ranks *collective.Group
}

func (p sharedPass) read() (*Table, error) {
	if p.plan.first == "" { // the first file's first rows guide every rank
		s, err := p.plan.open(p.inputs[0])
		if err != nil {
			return nil, err
		}
		s.close()
	}
	p.begin()
	accounts, err := collective.Gather(p.ranks, p.readPieces())
	if err != nil {
		return nil, err
	}
	share, sighted, err := p.settle(accounts)
	if err != nil {
		return nil, err
	}
	spellings, err := p.poolSpellings()
	if err != nil {
		return nil, err
	}
	if p.plan.revise(p.tallies, spellings) || p.replanned {
		return nil, errReplanned
	}
	if share.Total == 0 {
		return nil, errNoRows(tableName(p.inputs))
	}
	if err := p.poolIndices(); err != nil {
		return nil, err
	}

	p.otherRows = share.Total - p.store.Rows()
	t, own := p.finish(tableName(p.inputs), p.plan.threads), p.places
	t.share, p.places = &share, sighted // the faults may lie in any rank's rows
	if _, err := p.conclude(t, len(p.inputs), p.ranks); err != nil {
		return nil, err
	}
	t.places = own
	if err := t.agreeOnRoom(p.ranks); err != nil {
		return nil, err
	}
	return t, t.settleUnfit(p.ranks)
}

// readPieces reads this rank's pieces, up to the first that has a fault.
func (p sharedPass) readPieces() (accounts []account) {
	pieces := p.pieces(p.ranks.Rank())
	p.progress = &progress{tell: p.plan.opts.Progress}
	for _, piece := range pieces {
		p.progress.total += piece.to - piece.from
	}
	for i, piece := range pieces {
		a := account{File: piece.file}
		err := p.readPiece(&a, piece, i == len(pieces)-1)
		if accounts = append(accounts, a.withFault(err)); err != nil {
			break
		}
	}
	return accounts
}

func (p sharedPass) readPiece(a *account, piece piece, last bool) error {
	in := p.inputs[piece.file]
	s, err := p.plan.open(in)
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.narrow(in, piece, p.plan); err != nil {
		return err
	}
	before := p.store.Rows()
	tallies, err := p.parse(s, &input{size: piece.to - piece.from}, last)
	a.record(s, p.store.Rows()-before, tallies, p.places)
	return err
}
