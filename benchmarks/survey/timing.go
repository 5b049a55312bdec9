package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/descent/descent/benchmarks/internal/process"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

// A timing is one trial on one subject.
type timing struct {
	library, command, commandCPU time.Duration
	peak                         float64 // of the command's memory, in bytes
	status                       string
}

func (s *survey) modelFile() string { return filepath.Join(s.dir, "model.json") }

func (s *survey) fit(t fitTrial, u *subject) timing {
	opts, what := u.complete(t.opts), "--target TARGET"
	if opts.Formula != "" {
		what = "--formula " + strings.ReplaceAll(opts.Formula, " ", "")
	}
	return s.measure(u, "DATA --out MODEL "+what+" "+t.flags, func(ctx context.Context) (string, error) {
		r, err := train.Fit(ctx, u.table, opts)
		if err == nil && opts.Report {
			_, err = report.FitPage(u.table, r, "")
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s: %s, %d", r.Status, r.Optimizer, r.Iterations), nil
	})
}

func (s *survey) use(t useTrial, m fitTrial, u *subject) timing {
	f, err := u.fitted(m, s.modelFile())
	if err != nil {
		return timing{status: trouble("fitting", err)}
	}
	return s.measure(u, t.command, func(ctx context.Context) (string, error) { return "done", t.call(ctx, f) })
}

// measure times a call and then, if that went well, the command that does the same.
func (s *survey) measure(u *subject, command string, call func(context.Context) (status string, err error)) (t timing) {
	var err error
	t.library, err = s.limited(func(ctx context.Context) (err error) {
		t.status, err = call(ctx)
		return err
	})
	if err != nil {
		t.status = trouble("Go", err)
	}
	if err != nil || command == "" {
		return t
	}
	args, files := strings.Fields(command+" --quiet"), strings.NewReplacer("DATA", u.path, "TARGET", u.column, "MODEL", s.modelFile(), "OUT", filepath.Join(s.dir, "out"))
	for i, arg := range args {
		args[i] = files.Replace(arg)
	}
	t.command, err = s.limited(func(ctx context.Context) (err error) {
		program := exec.CommandContext(ctx, s.train, args...)
		if t.peak, err = process.Run(program); program.ProcessState != nil {
			t.commandCPU = program.ProcessState.UserTime() + program.ProcessState.SystemTime()
		}
		return err
	})
	if err != nil {
		t.status = trouble("command", err)
	}
	return t
}

// limited times some work, which it ends at the limit.
func (s *survey) limited(work func(context.Context) error) (time.Duration, error) {
	runtime.GC()
	ctx, cancel := context.WithTimeout(context.Background(), s.limit)
	defer cancel()
	began := time.Now()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("over %s", s.limit)
	}
	return time.Since(began), err
}

func trouble(where string, err error) string {
	return fmt.Sprintf("**%s: %s**", where, strings.NewReplacer("\n", "", "|", `\|`).Replace(err.Error()))
}
