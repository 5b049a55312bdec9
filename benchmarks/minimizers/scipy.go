package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

//go:embed peer.py
var peerScript string

// scipy is a Python process that calls back for every value and gradient, so all
// solvers see the very same functions.
type scipy struct {
	requests io.WriteCloser
	replies  *bufio.Scanner
	process  *exec.Cmd
}

func startSciPy(python string) (*scipy, error) {
	process := exec.Command(python, "-c", peerScript)
	process.Stderr = os.Stderr
	requests, inErr := process.StdinPipe()
	replies, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &scipy{requests, bufio.NewScanner(replies), process}, process.Start()
}

func (s *scipy) Close() error { return errors.Join(s.requests.Close(), s.process.Wait()) }

func (s *scipy) solvers() (all []solver) {
	for _, tight := range []bool{false, true} {
		for _, method := range []string{"BFGS", "L-BFGS-B", "SLSQP", "trust-exact", "Nelder-Mead"} {
			all = append(all, solver{"SciPy " + method + tightness(tight), func(o objective, x0 []float64) ([]float64, bool, error) {
				fmt.Fprintln(s.requests, method, tight, o.grad != nil, fields(x0))
				return s.serve(o)
			}})
		}
	}
	return all
}

func (s *scipy) serve(o objective) (x []float64, success bool, err error) {
	for s.replies.Scan() {
		word, rest, _ := strings.Cut(s.replies.Text(), " ")
		switch x = numbers(rest); word {
		case "f":
			fmt.Fprintln(s.requests, o.f(x))
		case "g":
			grad := make([]float64, len(x))
			o.grad(grad, x)
			fmt.Fprintln(s.requests, fields(grad))
		default:
			return x, word == "success", nil
		}
	}
	return nil, false, errors.New("the SciPy process ended early; check that -python has NumPy and SciPy")
}

func fields(x []float64) string { return strings.Trim(fmt.Sprint(x), "[]") }
