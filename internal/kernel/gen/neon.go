package main

import (
	"log"
	"os"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/descent/descent/internal/kernel/gen/arm64"
)

// neon is written as 128-bit AVX with 32 registers, which package arm64 then translates.
// It has no masked loads, so its prefix is always one lane.
type neon struct{ avx2 }

func isNEON() bool { return target == neon{} }

// on128Bits emits body with vectors of that width, whatever the target. It has no prefixes.
func on128Bits(body func()) func() {
	return func() {
		own := target
		target = neon{}
		body()
		target = own
	}
}

func (neon) name() string             { return "NEON" }
func (neon) bytes() int               { return 16 }
func (neon) register() reg.VecVirtual { return XMM() }

func (neon) prefix(n reg.Register) reg.Register { return n }

func (neon) loadPrefix(from Mem, _ reg.Register) reg.VecVirtual {
	v := XMM()
	lane.moveOne(from, v)
	return v
}

func (neon) storePrefix(to Mem, _ reg.Register, v reg.VecVirtual) { lane.moveOne(v, to) }

func (neon) storeNarrow(to Mem, v reg.VecVirtual) {
	half := XMM()
	VCVTPD2PSX(v, half)
	VMOVSD(half, to)
}

func (neon) widen(v reg.VecVirtual, half int) reg.VecVirtual {
	wide := XMM()
	if half == 1 {
		VUNPCKHPD(v, v, wide)
		v = wide
	}
	VCVTPS2PD(v, wide)
	return wide
}

// total sums a register across, into a float64 in its low lane. It overwrites v.
func (neon) total(v reg.VecVirtual, p precision) reg.VecVirtual {
	if p.size == 4 {
		VHADDPS(v, v, v)
		VCVTPS2PD(v, v)
	}
	VHADDPD(v, v, v)
	return v
}

// translated has the functions that got a NEON form.
var translated = map[string]bool{}

// translateNEON moves the NEON functions from avo's file to one for arm64. It leaves out,
// and names, those that use an instruction with no translation.
func translateNEON(source *ir.File) error {
	file := arm64.NewFile(source)
	source.Sections = slices.DeleteFunc(source.Sections, func(section ir.Section) bool {
		function, ok := section.(*ir.Function)
		if !ok || !strings.HasSuffix(function.Name, neon{}.name()) {
			return false
		}
		err := file.Add(function)
		if translated[function.Name] = err == nil; err != nil {
			log.Println("left to its Go twin:", err)
		}
		return true
	})
	const header = generated + "//go:build !purego\n\n#include \"textflag.h\"\n"
	return os.WriteFile("../kernel_arm64.s", append([]byte(header), file.Bytes()...), 0o644)
}
