package main

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/model/family"
)

// parameterised returns the families that have a parameter.
func parameterised() (families []family.Family) {
	for _, name := range family.Losses() {
		if f, _ := family.Named(name); f.Describe().Parameter != nil {
			families = append(families, f)
		}
	}
	return families
}

// parameterFlags returns a flag for each of those. Kong reads flags from struct tags, so each gets a type.
func parameterFlags() (flags kong.Plugins) {
	for _, f := range parameterised() {
		p := f.Describe().Parameter
		tag := fmt.Sprintf("name:%q placeholder:%q help:%q", p.Flag, p.Placeholder, p.Help)
		field := reflect.StructField{Name: "Value", Type: reflect.TypeFor[float64](), Tag: reflect.StructTag(tag)}
		flags = append(flags, reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface())
	}
	return flags
}

// loss returns the loss that was named or that a parameter implies, or nil for the usual one.
func (f *modelFlags) loss() (loss family.Loss, err error) {
	name := f.Loss
	for i, owner := range parameterised() {
		value := reflect.ValueOf(f.Parameters[i]).Elem().Field(0).Float()
		if value == 0 {
			continue
		}
		parameter, own := owner.Describe().Parameter, owner.Traits().Name
		name = cmp.Or(name, own)
		if name != own {
			return nil, usage("--" + parameter.Flag + " belongs to the " + own + " loss, not to " + name)
		}
		if loss, err = parameter.New(value); err != nil {
			return nil, usageError{err}
		}
	}
	if loss != nil || name == "" {
		return loss, nil
	}
	if loss, err = family.Named(name); err != nil {
		return nil, usageError{err}
	}
	return loss, nil
}
