package datasets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/share"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/storage"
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

// A Share says which part of the data a table holds: that of one Rank among so many Ranks. Before
// counts the rows of the lower ranks, and Total those of them all.
type Share = storage.Share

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
	inputs, err := source.PathInputs(ctx, paths)
	if err != nil {
		return nil, ranks.End(err)
	}
	return readShare(ctx, ranks, opts, inputs)
}

func readShare(ctx context.Context, ranks *collective.Group, opts Options, inputs []*source.Input) (t *Table, err error) {
	defer func() { err = asFields(err) }()
	defer func() {
		if err = ranks.End(err); err != nil {
			t = nil
		}
	}()
	if err := checkShared(ranks, inputs); err != nil {
		return nil, err
	}
	p, err := newPlan(ctx, opts, len(inputs))
	if err != nil {
		return nil, err
	}
	d, err := share.Divide(ranks, &p.Settings, inputs)
	if err != nil {
		return nil, err
	}
	return p.repeatPasses(func(attempt *pass) (*Table, error) { return sharedPass{attempt, d, ranks}.read() })
}

// checkShared makes sure that the ranks are dividing the same files.
func checkShared(ranks *collective.Group, inputs []*source.Input) error {
	var list strings.Builder
	for _, in := range inputs {
		if in.Stream != nil {
			return fmt.Errorf("%s cannot be divided among ranks; save it to a file that they can all read", in.Name)
		}
		fmt.Fprintln(&list, in.Name, in.Size)
	}
	return collective.Same(ranks, list.String(),
		errors.New("the ranks see files of different names or sizes; put the data where all of them can read it, at one path"))
}

// A sharedPass is one rank's reading of its share, and what it then learns from the others.
type sharedPass struct {
	*pass
	*share.Division
	ranks *collective.Group
}

func (p sharedPass) read() (*Table, error) {
	for i := 0; p.plan.first == ""; i++ { // the first rows of all guide every rank
		if i == len(p.Inputs) {
			return nil, source.FileError(tableName(p.Inputs), chunk.ErrEmpty)
		}
		s, err := p.plan.open(p.Inputs[i])
		if err != nil {
			return nil, err
		}
		s.Close()
	}
	p.begin()
	reports, err := collective.Gather(p.ranks, p.readPieces())
	if err != nil {
		return nil, err
	}
	all, err := p.Join(reports, p.ranks.Rank(), p.places)
	if err != nil {
		return nil, err
	}
	for _, l := range all.Files {
		p.endFile(l.Input, l.File, l.Tallies)
	}
	spellings, err := share.PoolSpellings(p.ranks, p.dictionaries, newBuilder(p.plan, nil).dictionaries)
	if err != nil {
		return nil, err
	}
	if p.plan.revise(p.tallies, spellings) || p.replanned {
		return nil, errReplanned
	}
	if all.Total == 0 {
		return nil, errNoRows(tableName(p.Inputs))
	}
	if err := share.PoolIndices(p.ranks, p.store.Indices); err != nil {
		return nil, err
	}

	p.otherRows = all.Total - p.store.Rows()
	t, own := p.finish(tableName(p.Inputs), p.plan.threads), p.places
	t.share = &Share{Rank: p.ranks.Rank(), Ranks: p.ranks.Size(), Before: all.Before, Total: all.Total}
	p.places = all.ExamplePlaces // the faults may lie in any rank's rows
	if _, err := p.conclude(t, len(p.Inputs), p.ranks); err != nil {
		return nil, err
	}
	t.places = own
	if err := t.agreeOnRoom(p.ranks); err != nil {
		return nil, err
	}
	return t, t.agreeOnUnfit(p.ranks)
}

// readPieces reads this rank's pieces, up to the first that has a fault.
func (p sharedPass) readPieces() (reports []share.Report) {
	pieces := p.Pieces(p.ranks.Rank())
	p.progress = &progress{tell: p.plan.opts.Progress}
	for _, piece := range pieces {
		p.progress.total += piece.To - piece.From
	}
	for i, piece := range pieces {
		a := share.Report{File: piece.File}
		err := p.readPiece(&a, piece, i == len(pieces)-1)
		reports = append(reports, a.WithFault(err))
		if err != nil {
			break
		}
	}
	return reports
}

func (p sharedPass) readPiece(a *share.Report, piece share.Piece, last bool) error {
	in := p.Inputs[piece.File]
	s, err := p.plan.open(in)
	if err != nil {
		return err
	}
	defer s.Close()
	if s.Empty {
		a.Record(s, 0, nil, nil)
		return nil
	}
	if err := s.Narrow(piece.From, piece.To, &p.plan.Settings); err != nil {
		return err
	}
	before := p.store.Rows()
	tallies, err := p.parse(s, &source.Input{Size: piece.To - piece.From}, last)
	a.Record(s, p.store.Rows()-before, tallies, p.places)
	return err
}

// agreeOnRoom leaves every rank the room of the one that has least.
func (t *Table) agreeOnRoom(ranks *collective.Group) error {
	all, err := collective.Gather(ranks, storage.Of(t).Room())
	if err == nil {
		storage.Of(t).LimitRoom(slices.Min(all))
	}
	return err
}
