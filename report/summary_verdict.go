package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// beatsBaseline judges by the loss that was fitted, or an SVM by its ranking or its accuracy.
// What cannot be told counts as a yes.
func beatsBaseline(m *train.Metrics) bool {
	const rounding = 1 - 1e-9
	switch base := m.Baseline; {
	case base == nil:
		return true
	case m.Classes == 0:
		return !(m.Deviance >= rounding*base.Deviance)
	case m.LogLoss.Known():
		return !(m.LogLoss >= rounding*base.LogLoss)
	case m.AUC.Known():
		return !(m.AUC <= base.AUC)
	default:
		return !(m.Accuracy <= base.Accuracy)
	}
}

func noBetterSentence(m measured) string {
	return fmt.Sprintf("The model does not beat the baseline on the %s rows.", m.rows)
}

// splitSentences say how the rows that judge the model were chosen.
func splitSentences(s *train.Summary, sets []measured) (sentences []string) {
	has := func(rows string) bool {
		return slices.ContainsFunc(sets, func(m measured) bool { return m.rows == rows })
	}
	if has(crossValidated) {
		others := "the others"
		if s.Time != "" {
			others = "the rows before it by " + words.Quote(s.Time)
		}
		sentences = append(sentences, fmt.Sprintf("Cross-validation predicts each of %d folds with a fit to %s.", s.Folds, others))
	}
	if has(heldOut) && s.Time != "" {
		sentences = append(sentences, "The held-out rows are the latest by "+words.Quote(s.Time)+".")
	}
	if (has(heldOut) || has(crossValidated)) && s.Group != "" {
		sentences = append(sentences, "Rows that share a value of "+words.Quote(s.Group)+" stay on one side of every split.")
	}
	if sets[len(sets)-1].rows == "training" {
		sentences = append(sentences, "Training rows flatter a model; --holdout 0.2 or --cv 5 judges it on others.")
	}
	return sentences
}

// decisionSentence says when the positive one of two classes is predicted.
func decisionSentence(r *train.Result) string {
	if !r.Model.Loss.Traits().Probabilistic {
		return words.Quote(r.Classes[1]) + " is predicted where the score is above 0."
	}
	return fmt.Sprintf("%s is predicted where its probability is above %.4g.", words.Quote(r.Classes[1]), cmp.Or(r.Threshold, 0.5))
}

// isRare reports whether the positive one of two classes is so rare that accuracy says little.
func isRare(s *train.Summary) bool { return len(s.Classes) == 2 && s.Prior[1] < 0.3 }

// intervalSentences say what an interval promises, and whether the rows bear that out.
func intervalSentences(s *train.Summary, m measured) []string {
	if s.Interval == 0 {
		return nil
	}
	sentences := []string{fmt.Sprintf("Intervals are meant to cover %.4g%% of new rows.", 100*s.Interval)}
	if chance := math.Sqrt(s.Interval * (1 - s.Interval) / float64(m.Rows)); float64(m.Coverage) < s.Interval-0.02-3*chance {
		sentences = append(sentences, fmt.Sprintf("They cover only %.1f%% of the %s rows, which differ from those that set them.", 100*m.Coverage, m.rows))
	}
	return sentences
}
