package main

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// decisionFlags say what a model answers besides its scores.
type decisionFlags struct {
	Threshold string  `placeholder:"P|f1|balanced" suggest:"f1,balanced" help:"Probability at which the positive class begins, or what to tune it for (default: 0.5)."`
	Interval  float64 `placeholder:"SHARE" help:"Give each predicted number an interval that covers this share of new rows, such as 0.9."`
}

func (f *decisionFlags) addTo(opts *train.Options) error {
	opts.Interval = f.Interval
	switch threshold, err := strconv.ParseFloat(f.Threshold, 64); {
	case err != nil:
		opts.TuneThreshold = f.Threshold
	case threshold == 0:
		return usage("--threshold must be above 0; leave it out for the default")
	default:
		opts.Threshold = threshold
	}
	return nil
}

// writePredictions writes those of the rows that were held out, if there is a path and a finished fit.
func writePredictions(ctx context.Context, path string, r *train.Result) error {
	if path == "" || !r.Status.Finished() {
		return nil
	}
	probabilistic := r.Model.Loss.Traits().Probabilistic
	text := appendRecord(nil, append([]string{"row", "fold", "actual"}, answerNames(r.Model, probabilistic)...)...)
	return safefile.WriteWith(path, func(file io.Writer) error {
		w := bufio.NewWriterSize(file, 64<<10)
		err := r.EachPrediction(ctx, func(p train.Prediction) error {
			_, err := w.Write(appendPrediction(text, r.Model, p))
			text = text[:0]
			return err
		})
		return cmp.Or(err, w.Flush())
	})
}

func appendPrediction(text []byte, m *model.Model, p train.Prediction) []byte {
	text = append(strconv.AppendInt(text, int64(p.Row+1), 10), ',')
	if p.Fold == 0 {
		text = append(text, "holdout"...)
	} else {
		text = strconv.AppendInt(text, int64(p.Fold), 10)
	}
	if m.Classes == nil {
		text = appendNumbers(text, p.Actual, p.Value)
	} else {
		text = appendCell(append(appendCell(append(text, ','), p.ActualLabel), ','), p.Label)
	}
	text = appendNumbers(text, p.Probabilities...)
	if m.Interval != nil {
		text = appendNumbers(text, p.Low, p.High)
	}
	return append(text, '\n')
}
