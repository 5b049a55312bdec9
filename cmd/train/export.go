package main

import (
	"cmp"
	"errors"

	"github.com/descent/descent/export"
	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/model"
)

type exportCommand struct {
	Model   string `arg:"" file:"in" help:"A model that --out saved."`
	ONNX    string `name:"onnx" file:"out" placeholder:"FILE" help:"Write an ONNX graph."`
	Go      string `name:"go" file:"out" placeholder:"FILE" help:"Write a Go source file that needs only the standard library."`
	Package string `placeholder:"NAME" help:"The Go file's package (default: model)."`
}

func (*exportCommand) Help() string {
	return `train export model.json --onnx model.onnx
train export model.json --go churn/model.go --package churn`
}

func (e *exportCommand) Run(c *console) error {
	switch {
	case e.ONNX == "" && e.Go == "":
		return usage("say what to write: --onnx FILE, --go FILE or both")
	case e.Package != "" && e.Go == "":
		return usage("--package goes with --go")
	}
	m, err := model.Load(e.Model)
	if err != nil {
		return err
	}
	if e.Go != "" {
		code, err := export.Go(m, cmp.Or(e.Package, "model"))
		if errors.Is(err, export.ErrPackageName) {
			return usageError{err}
		} else if err != nil {
			return err
		}
		if err := safefile.Write(e.Go, code); err != nil {
			return err
		}
	}
	if e.ONNX == "" {
		return nil
	}
	file, notes, err := export.ONNX(m)
	if err != nil {
		return err
	}
	c.note(notes...)
	return safefile.Write(e.ONNX, file)
}
