package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/hessian"
	"github.com/descent/descent/train/internal/inference"
)

// Inference is what an unpenalised maximum-likelihood fit adds to its [Summary].
type Inference struct {
	// Errors is classical, robust, hc3 or clustered, or empty if there are none. Clusters counts those
	// of each column.
	Errors   string         `json:"errors,omitempty"`
	Clusters map[string]int `json:"clusters,omitempty"`
	// BaseClass is the one of more than two whose coefficients are held at zero.
	BaseClass string `json:"base_class,omitempty"`

	// The intervals are at 95%.
	StandardErrors ByInput `json:"standard_errors"`
	PValues        ByInput `json:"p_values,omitempty"`
	IntervalLow    ByInput `json:"interval_low,omitempty"`
	IntervalHigh   ByInput `json:"interval_high,omitempty"`
	// TermTests test all of a term's coefficients against zero at once.
	TermTests map[string]Test `json:"term_tests,omitempty"`

	// Observations counts the training rows by their frequencies. Parameters counts the coefficients
	// that they determine, and a dispersion or loss parameter that was estimated.
	Observations float64 `json:"observations,omitzero"`
	Parameters   int     `json:"parameters,omitzero"`
	// TotalLoss has the weights as the file has them.
	TotalLoss     Number `json:"total_loss,omitzero"`
	Dispersion    Number `json:"dispersion,omitzero"` // Pearson's
	LogLikelihood Number `json:"log_likelihood,omitzero"`
	AIC           Number `json:"aic,omitzero"`
	BIC           Number `json:"bic,omitzero"`
}

// A Test has a Statistic with DF degrees of freedom, and its p-value P.
type Test = inference.Test

// infer adds errors, intervals and tests to a maximum-likelihood fit, whose optimum may be nil. A
// penalty, a constraint or made-up class weights would make the formulas wrong.
func (t *task) infer(r *Result, s *setup, optimum *hessian.Optimum) error {
	likelihood := family.Describe(s.loss).Likelihood
	if likelihood == nil || s.smooth != nil || r.L1 != 0 || r.L2 != 0 || s.opts.Balanced || optimum == nil || r.Status != Converged {
		return nil
	}
	base := 0
	if len(s.classes) > 2 {
		base = max(0, slices.IndexFunc(s.classes, func(class string) bool {
			return slices.Contains(t.references, terms.Reference{Column: t.data.Target.Name, Level: class})
		}))
	}
	fit, err := inference.New(*optimum, base)
	if err != nil {
		return t.excuse(r, err)
	}
	kind := t.chooseErrors(r, fit)
	covariance, err := fit.Covariance(kind, t.clusters)
	if err != nil {
		return t.excuse(r, err)
	}
	if len(s.classes) > 2 {
		r.BaseClass = s.classes[base]
		for _, row := range append([][]float64{r.Model.Layers[0].Bias}, r.Model.Layers[0].Weights...) {
			kernel.Standardize(row, row, row[base], 1)
		}
	}
	r.Errors = string(kind)
	if t.opts.Group != "" && t.clusters == nil {
		r.Notes = append(r.Notes, fmt.Sprintf("The errors take rows to be independent; --cluster %q allows for likeness within a group.", t.opts.Group))
	}
	t.countClusters(r, covariance.Clusters)
	s.tabulate(r, fit, covariance)
	if kind != inference.Classical && fit.Totals == nil {
		r.Notes = append(r.Notes, r.Levels.lonely()...)
	}

	r.Observations, r.Parameters, r.Dispersion = fit.Observations(), fit.Rank, Number(fit.Dispersion)
	if likelihood.FreeDispersion || s.estimatesParameter {
		r.Parameters++
	}
	r.TotalLoss, r.LogLikelihood = Number(fit.TotalLoss()), Number(fit.LogLikelihood())
	r.AIC = Number(2*r.Parameters) - 2*r.LogLikelihood
	r.BIC = Number(math.Log(r.Observations)*float64(r.Parameters)) - 2*r.LogLikelihood
	return nil
}

// excuse lets a fit stand without errors, if it cannot have them or was interrupted.
func (t *task) excuse(r *Result, err error) error {
	switch {
	case errors.Is(err, inference.ErrTooLarge), errors.Is(err, inference.ErrSaturated):
		r.Notes = append(r.Notes, fmt.Sprintf("There are no standard errors, as %v.", err))
	case t.data.Rows.Context.Err() == nil:
		return err
	}
	return nil
}

// chooseErrors settles auto, and says why.
func (t *task) chooseErrors(r *Result, fit *inference.Fit) inference.Kind {
	kind, why := inference.Kind(cmp.Or(t.opts.Errors, "auto")), ""
	switch {
	case t.clusters != nil:
		return inference.Clustered
	case kind == inference.Classical && fit.Overdispersed():
		r.Notes = append(r.Notes, fmt.Sprintf("The dispersion is %.3g and not 1, so classical errors are too small; --errors robust allows for it.", fit.Dispersion))
		return kind
	case kind != "auto":
		return kind
	case t.opts.Weights != "":
		why = "the rows are weighted"
	case fit.Fractional():
		why = "the targets are not whole counts"
	case fit.Overdispersed():
		why = fmt.Sprintf("the targets are overdispersed, with %.3g times the model's variance", fit.Dispersion)
	default:
		return inference.Classical
	}
	r.Choices = append(r.Choices, "The errors are robust, as "+why+"; --errors chooses others.")
	return inference.Robust
}

func (t *task) countClusters(r *Result, counts []int) {
	const few = 20
	for way, count := range counts {
		if r.Clusters == nil {
			r.Clusters = map[string]int{}
		}
		name := t.clusters[way].Name
		if r.Clusters[name] = count; count < few {
			r.Notes = append(r.Notes, fmt.Sprintf("%q has only %d clusters, too few to trust clustered errors, which then tend to be too small.", name, count))
		}
	}
}

// tabulate gives each coefficient its error and each term its test, and says which have none.
func (s *setup) tabulate(r *Result, fit *inference.Fit, covariance *inference.Covariance) {
	inputs, outputs := s.inputs(), s.architecture.Outputs
	estimates := r.Model.Parameters()
	estimates = estimates[len(estimates)-len(inputs)*outputs:] // less the zero bias, without an intercept
	table, negative := covariance.Table(estimates)
	named := func(values []float64) ByInput { return byInput(s.schema, s.layers(values)[0], r.Intercept) }
	r.StandardErrors, r.PValues, r.IntervalLow, r.IntervalHigh = named(table.Errors), named(table.P), named(table.Low), named(table.High)

	termOf := make([]int, len(inputs))
	for j, input := range inputs {
		termOf[j] = input.Term
	}
	r.TermTests = map[string]Test{}
	for term, test := range covariance.Tests(estimates, termOf) {
		if term != intercept.Term {
			r.TermTests[s.schema.Terms[term].Name()] = test
		}
	}

	note := func(format string, values ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, values...)) }
	if negative != nil {
		for i := range negative {
			negative[i] /= outputs
		}
		note("There is no error for %s, whose estimated variance is not positive, as can happen to a level within one cluster, or with two ways of clustering.", listInputs(negative, s.inputNames(), true))
	}
	if fit.Totals == nil {
		return
	}
	absorbed := s.schema.Terms[termOf[fit.FirstLevel]].Name()
	note("The %s of %q are too many for errors of their own, but the other errors allow for them.", words.Count(len(fit.Totals), "coefficient"), absorbed)
	var redundant []int
	for _, d := range fit.Inverse.Dependences {
		redundant = append(redundant, fit.Inverse.Inputs[d.Redundant])
	}
	if redundant != nil {
		note("The effect of %s cannot be told from those of %q and the other columns, so it is arbitrary and has no error.", listInputs(redundant, s.inputNames(), true), absorbed)
	}
}
