// Package convex fits linear models, and proves how near each fit is to the best.
//
// Values and gradients come from the model's graph. What this package adds is the
// structure of a linear model: its curvature, and the dual points that bound the gap.
//
// [Solve] has choose make a plan, runs it with optimizers.Minimize, and concludes. A plan pairs a
// method with a judge, which asks its guide, a local model of F, for a step and for a proof.
// Files that share a prefix are one part, and the one without a suffix comes first.
//
//	problem, objective, limits  what is to be minimised; hessian has its curvature
//	solve, choose, conclude     the course of a fit; also start, resume and classes
//	judge, proof, runaway       whether a point is the answer, or there is none
//	findings                    dependent columns and variances
//
// The methods:
//
//	exact        the normal equations
//	lbfgs        L-BFGS, and the pacer that says when a new Hessian pays
//	truncated    Newton's method by conjugate gradients, on a coarse copy of a wide table
//	proximal     proximal Newton for L1 and constraints, which is its own guide
//	multipliers  the method for hinge, quantile and Huber, with its own proof
//	textbook     a method that was asked for by name
//
// What they are made of:
//
//	quadratic   the guide for a smooth F: a Hessian that is factored, or rough if that is too dear
//	subproblem  a quadratic with walls, within balls and rows
//	conjugate   conjugate gradients
//	search      the line search of Newton's steps
//
// What settles a fit's settings:
//
//	path          rough fits along falling penalties, for tuning
//	robust_scale  the noise's size, for Huber's delta
package convex
