package train

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/columns"
)

var errorKinds = []string{"auto", "classical", "robust", "hc3"}

// wantsErrors reports whether standard errors were asked for.
func (o *Options) wantsErrors() bool { return o.Errors != "" || len(o.Cluster) > 0 }

// checkErrors refuses to promise errors that the fit could not give.
func (o *Options) checkErrors() error {
	switch {
	case !o.wantsErrors():
		return nil
	case o.Errors != "" && !slices.Contains(errorKinds, o.Errors):
		return fmt.Errorf("unknown kind of errors %q; use one of %s", o.Errors, strings.Join(errorKinds, ", "))
	case len(o.Cluster) > 2 || len(o.Cluster) == 2 && o.Cluster[0] == o.Cluster[1]:
		return errors.New("--cluster takes one column, or two different ones")
	case len(o.Cluster) > 0 && (o.Errors == "classical" || o.Errors == "hc3"):
		return fmt.Errorf("--cluster gives errors of its own kind; leave out --errors %s", o.Errors)
	}
	why, loss := "", o.loss()
	switch {
	case o.network():
		why = "a network has no coefficients"
	case loss != nil && family.Describe(loss).Likelihood == nil:
		why = "the " + loss.Traits().Name + " loss is no likelihood"
	case o.lasso() || o.L2.value > 0 || o.L2.tuned:
		why = "a penalty biases the coefficients"
	case o.constrained():
		why = "a constraint biases the coefficients"
	case o.Balanced:
		why = "--class-weight biases the coefficients"
	case o.noisy():
		why = "--optimizer " + o.Optimizer + " does not reach the optimum"
	default:
		return nil
	}
	return fmt.Errorf("--errors and --cluster need an unpenalised maximum-likelihood fit, and %s; leave out one or the other", why)
}

// chooseClusters finds the columns to cluster by.
func (t *task) chooseClusters() (err error) {
	t.clusters, err = columns.Clusters(t.data.Rows, t.opts.Cluster)
	return err
}
