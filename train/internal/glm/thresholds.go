package glm

// A fit has converged once its proven gap is under gapShare × the tolerance of its objective,
// or under perfectFit of the objective at the best constant.
const (
	gapShare   = 1e-3
	perfectFit = 1e-12
	// mostRounding is the largest share of the objective that rounding may excuse.
	mostRounding = 1e-4
	// constraintTol is how far a constraint may then be broken, beside the size of its terms.
	constraintTol = 2e-14
)

const (
	// finishingTol and finishingIterations are those of a run that only bounds another's gap.
	finishingTol, finishingIterations = 1e-6, 200
	// A table of up to smallTable values is fitted to extraDigits of the tolerance, if rounding allows
	// and it has fewParameters or a cheap factor. Otherwise those digits could take most of the time.
	smallTable, fewParameters, extraDigits = 1e6, 2048, 1e-3
	// pathTol is the accuracy of a fit that is only to be compared with its neighbours.
	pathTol = 3e-3
	// ampleRidge, times the rows' weight, is enough for L-BFGS. It takes lbfgsIterations at most.
	ampleRidge, lbfgsIterations = 0.01, 500
	// patience is the iterations after which a fit that may have no minimum is tested for that.
	patience = 15
)
