package main

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

type predictCommand struct {
	Model string   `arg:"" file:"in" help:"A model that --out saved."`
	Data  []string `arg:"" file:"in" help:"Files with the model's columns, in any order; - is standard input."`

	Proba       bool     `help:"Add a column p(CLASS) with the probability of each class."`
	Explain     bool     `help:"Add the columns score, base and effect(COL), of which the rest add up to the first."`
	Keep        []string `placeholder:"COL" help:"Columns to copy to the output, such as an id."`
	threadFlags `embed:""`
	fileFlags   `embed:"" group:"File"`
}

func (*predictCommand) Help() string {
	return `train predict model.json new.csv > predictions.csv
train predict model.json new.csv --proba --keep id
train predict model.json new.csv --explain`
}

func (p *predictCommand) Run(ctx context.Context, c *console) error {
	m, err := model.Load(p.Model)
	if err != nil {
		return err
	}
	if traits := m.Loss.Traits(); p.Proba && !traits.Probabilistic {
		return usage("--proba needs a model with the logistic loss, and " + p.Model + " has the " + traits.Name + " loss")
	}
	opts := p.over(m.ReadOptions())
	opts.Keep = p.Keep
	paceCollector(100, 400)
	stop := func() {}
	if c.screen == nil { // where the rows themselves show the progress
		stop = c.watchReading("predicting", &opts)
	}
	notes, err := p.stream(ctx, m, opts, c.stdout)
	stop()
	c.note(notes...)
	return err
}

// An answer is the output for one table of a scan.
type answer struct {
	text       []byte
	columns    []datasets.Column
	mismatches []model.Mismatch
	err        error
}

// stream answers a few tables at a time, each on its own goroutine, and writes them in order.
func (p *predictCommand) stream(ctx context.Context, m *model.Model, opts datasets.Options, out io.Writer) (notes []string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	predict, explained, err := p.predictor(m)
	if err != nil {
		return nil, err
	}
	names := slices.Concat(p.Keep, answerNames(m, p.Proba), explained)
	answerTo := p.answerer(m, predict, len(names))
	pending := make(chan chan answer, runtime.GOMAXPROCS(0))
	var scanErr error
	go func() {
		defer close(pending)
		scanErr = datasets.Scan(ctx, opts, func(table *datasets.Table) error {
			notes = append(notes, table.Notes()...)
			if table.Rows() > 0 {
				next := make(chan answer, 1)
				pending <- next
				go func() { next <- answerTo(ctx, table) }()
			}
			return nil
		}, p.Data...)
	}()

	odd := newOddCells(m)
	header := appendRecord(nil, names...) // waits for the first answer, so that a wrong file gives no output
	for next := range pending {
		a := <-next
		if err = cmp.Or(err, a.err); err == nil {
			_, err = out.Write(slices.Insert(a.text, 0, header...))
			header = nil
			odd.add(a.columns, a.mismatches)
		}
		if err != nil {
			cancel()
		}
	}
	if err = cmp.Or(err, scanErr); err != nil {
		return nil, err
	}
	return append(notes, odd.notes()...), nil
}

// A tablePredictor fills in the effects only for --explain.
type tablePredictor func(context.Context, *datasets.Table) (*train.Effects, error)

// predictor also returns the names of the columns that --explain adds.
func (p *predictCommand) predictor(m *model.Model) (_ tablePredictor, explained []string, err error) {
	if !p.Explain {
		predictor, err := m.Predictor()
		return func(ctx context.Context, table *datasets.Table) (*train.Effects, error) {
			predictions, err := predictor.PredictTable(ctx, table)
			return &train.Effects{Predictions: predictions}, err
		}, nil, err
	}
	explainer, err := train.NewExplainer(m)
	if err != nil {
		return nil, nil, err
	}
	explained = []string{"score", "base"}
	for _, column := range explainer.Columns {
		explained = append(explained, "effect("+column+")")
	}
	return explainer.Explain, explained, nil
}

func (p *predictCommand) answerer(m *model.Model, predict tablePredictor, cells int) func(context.Context, *datasets.Table) answer {
	labels := make([][]byte, len(m.Classes))
	for k, class := range m.Classes {
		labels[k] = appendCell(nil, class)
	}
	return func(ctx context.Context, table *datasets.Table) answer {
		predictions, err := predict(ctx, table)
		if err != nil {
			return answer{err: err}
		}
		const exactCell, roundedCell = 22, 13 // bytes
		text := make([]byte, 0, table.Rows()*(cells*exactCell-len(predictions.ByColumn)*(exactCell-roundedCell)))
		return answer{text: p.appendRows(text, table, predictions, labels), columns: table.Columns(), mismatches: predictions.Mismatches}
	}
}

// answerNames heads the columns of a model's answers.
func answerNames(m *model.Model, probabilities bool) []string {
	names := []string{"prediction"}
	for k := 0; probabilities && k < len(m.Classes); k++ {
		names = append(names, "p("+m.Classes[k]+")")
	}
	if m.Interval != nil {
		names = append(names, "low", "high")
	}
	return names
}

func (p *predictCommand) appendRows(text []byte, table *datasets.Table, predictions *train.Effects, labels [][]byte) []byte {
	kept := make([][]string, len(p.Keep))
	for j := range kept {
		kept[j] = table.Kept(j)
	}
	for row, value := range predictions.Values {
		for _, cells := range kept {
			text = append(appendCell(text, cells[row]), ',')
		}
		if len(labels) > 0 {
			text = append(text, labels[int(value)]...)
		} else {
			text = appendNumber(text, value)
		}
		if p.Proba {
			text = appendNumbers(text, predictions.Probabilities(row)...)
		}
		if predictions.Low != nil {
			text = appendNumbers(text, predictions.Low[row], predictions.High[row])
		}
		if p.Explain {
			text = words.AppendRounded(append(text, ','), predictions.Score[row])
			text = words.AppendRounded(append(text, ','), predictions.Base[row])
		}
		for _, effects := range predictions.ByColumn {
			text = words.AppendRounded(append(text, ','), effects[row])
		}
		text = append(text, '\n')
	}
	return text
}
