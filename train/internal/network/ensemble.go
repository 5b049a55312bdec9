package network

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/minibatch"
)

// An Ensemble is the default network: members with embeddings and dropout, which AdamW trains apart and
// whose scores are averaged. The recipe is after Holzmüller, Grinsztajn and Steinwart (2024).
type Ensemble struct {
	minibatch.Settings
	Architecture feedforward.Architecture
	Target       Target
	Intercept    bool
	Counts       bool // as in [Settings]
	// Members is their number. If it is 0 there are the Usual number, or fewer where each is dear.
	Members, Usual int
	// Observer sees each epoch once, with the members' mean loss and the first one's point.
	Observer func(optimizers.Record) error
	// Keep is as in [Settings], and is shown each member's run in turn.
	Keep func(run *optimizers.Options, start []float64, watch *WatchState) error

	*inputs
	x        *design.Matrix
	stations []station
	runs     *design.Runs // nil unless the members run apart
	// constant has the best scores that ignore the inputs, at which the members start.
	constant []float64
	choices  []string
}

const (
	usualMembers, ensembleTileRows = 4, 256
	// Copies is about how many times a minibatch fit holds one network's parameters.
	Copies = 8
)

// Train fits the members to rows from which the schema has learned. The outcome has no point.
func (e *Ensemble) Train(rows design.Rows, usual *terms.Schema) (_ Outcome, fitted []model.Member, err error) {
	if e.inputs, err = newInputs(usual, rows, e.Intercept); err != nil {
		return Outcome{}, nil, err
	}
	if e.x, err = e.schema.Matrix(rows, design.Shape{Intercept: e.Intercept, TileRows: ensembleTileRows}); err != nil {
		return Outcome{}, nil, err
	}
	members, err := e.newMembers()
	if err != nil {
		return Outcome{}, nil, err
	}
	if err := e.runAll(members); err != nil {
		return Outcome{}, nil, err
	}
	outcome, err := e.conclude(members)
	for _, m := range members {
		fitted = append(fitted, e.fitted(m.result.X, 1/float64(len(members))))
	}
	return outcome, fitted, err
}

// A budget is how long each member trains.
type budget struct{ batchSize, epochs, members int }

// budget gives a small table a few thousand updates, and a large one fewer epochs the more rows it has.
// Fewer members train where each is dear.
func (e *Ensemble) budget() budget {
	b := budget{batchSize: e.Size(e.x), members: e.Members}
	if e.BatchSize == 0 {
		b.batchSize = min(e.x.Count, max(b.batchSize, min(256, max(64, e.x.Count/32))))
	}
	perEpoch := math.Ceil(float64(e.x.Count) / float64(b.batchSize))
	parameters := e.Architecture.Parameters(e.x.Inputs())
	updates := 3000 * min(1, 2e5/float64(parameters)) // each passes over all the weights, of which text has very many
	b.epochs = int(math.Ceil(max(min(updates/perEpoch, 1000), min(20, max(4, 40_000/perEpoch)))))
	if b.members > 0 {
		return b
	}
	const dearRow, dearRun, dearParameters = 5e5, 1e12, 1e6 // operations, but for the last
	inputs := e.x.Entries + float64(graph.Channels*len(e.embeddings))
	row := 6 * float64(e.Architecture.Parameters(int(inputs)))
	if b.members = cmp.Or(e.Usual, usualMembers); row > dearRow || row*float64(b.epochs*e.x.Count) > dearRun || parameters > dearParameters {
		b.members = max(2, b.members/2)
	}
	b.members = max(1, min(b.members, e.x.Room()/2/(8*Copies*parameters)))
	return b
}

// newMembers gives each a start, an order of the rows and validation rows of its own.
func (e *Ensemble) newMembers() ([]*member, error) {
	b := e.budget()
	split, folds, err := e.split()
	if err != nil {
		return nil, err
	}
	squares, err := minibatch.MeanSquares(e.x)
	if err != nil {
		return nil, err
	}
	if e.constant, err = e.Target.constant(e.x, e.Architecture.Outputs); err != nil {
		return nil, err
	}
	if err := e.newStations(b.members); err != nil {
		return nil, err
	}
	members := make([]*member, b.members)
	for k := range members {
		own := *e.stations[0].x // as it will move to other stations
		kept, held := own.Whole(), design.Portion{}
		if split != nil {
			if kept, held, err = split.fold(&own, k, folds); err != nil {
				return nil, err
			}
		}
		seed := rand.NewPCG(e.Seed, uint64(k)).Uint64()
		observations := max(float64(e.x.Count), kept.Copies+held.Copies)
		r := recipeOf(k, e.Target.Loss.Traits().Classifies, float64(b.batchSize)/observations)
		if members[k], err = e.newMember(kept, held, b, r, seed); err != nil {
			return nil, err
		}
		members[k].start = e.start(seed, squares)
	}
	e.describe(b, members[0])
	return members, nil
}

// split returns nil if there is to be no early stopping.
func (e *Ensemble) split() (split *splitter, folds int, err error) {
	const fewestFolds, ampleRows = 4, 50 // a small table gives up a larger share of its rows
	const fewestHeld = 2                 // even so few stop a member from learning the others by heart
	if e.Epochs > 0 {
		return nil, 0, nil
	}
	if split, err = newSplitter(e.x, e.Counts, e.Seed); err != nil {
		return nil, 0, err
	}
	folds = max(int(min(max(fewestFolds, e.Target.worth(split.size())/ampleRows), 1/validationShare)), split.Rows()/mostValidationRows)
	if split.copies == 0 {
		folds = min(folds, split.MostFolds())
	}
	if folds < 2 || split.held(1.0/fewestFolds) < fewestHeld {
		e.choices = append(e.choices, tooFewToValidate)
		return nil, 0, nil
	}
	return split, folds, nil
}

func (e *Ensemble) describe(b budget, first *member) {
	e.choices = append(e.choices, fmt.Sprintf("The scores are the mean of %s with embeddings and dropout; --members sets how many, and --optimizer trains one plain network.",
		words.Count(b.members, "network")))
	if v := first.watch.validation; v != nil {
		e.choices = append(e.choices, fmt.Sprintf("Each trains by AdamW for up to %s, and keeps its best weights for %.0f validation rows; --epochs trains on every row for a set time.",
			words.Count(first.run.Epochs, "epoch"), v.Matrix().Copies))
	}
}

func (e *Ensemble) newMember(kept, held design.Portion, b budget, r recipe, seed uint64) (*member, error) {
	risk, err := e.stations[0].risk.Twin()
	if err != nil {
		return nil, err
	}
	m := &member{x: kept, risk: risk, watch: watch{risk: risk}, shares: shares{inMinibatch: e.trainingShare(kept.Copies)}}
	if e.Target.Loss.Traits().Probabilistic {
		m.watch.lastLayer, m.watch.constant = e.lastLayer, e.constant
	}
	if held.Matrix != nil {
		m.shares.otherwise = unseenShare(e.Target.worth(usualMembers * held.Copies))
		m.watch.validation = held.Batches(held.Count, 0).Among(e.runs)
	}
	batches := kept.Batches(b.batchSize, seed).Among(e.runs)

	// The schedules ignore --epochs and --max-iter, so that a run can be extended.
	total, trapezoid := b.epochs*batches.PerEpoch, optimizers.Trapezoid(rise, fall)
	adam := optimizers.Adam{Step: cmp.Or(e.Step, r.step), Beta2: beta2, Epsilon: 1e-8 * e.Target.slope(), WeightDecay: weightDecay}
	adam.Schedule = func(t, _ int) float64 { return trapezoid(t, total) }
	m.run = optimizers.Options{Epochs: min(b.epochs, cmp.Or(e.MaxIter, b.epochs)), BatchLossOnly: true}
	if e.Epochs > 0 {
		adam.Schedule, m.run.Epochs = minibatch.SlowDecay(4000), e.Budget(0)
	}
	step := func(t int) float64 { return adam.Step * adam.Schedule(t, total) }
	m.problem.Batches = r.shrinkage.follow(m.watch.follow(minibatch.Offer(risk, batches, nil)), e.parts, step)
	m.run.Method, m.watch.patience = adam, max(int(patience*float64(total)), patientEpochs*batches.PerEpoch)
	return m, nil
}
