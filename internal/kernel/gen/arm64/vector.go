package arm64

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var (
	moveSizes = map[string]int{"VMOVUPD": 16, "VMOVUPS": 16, "VMOVAPD": 16, "VMOVDQU": 16, "VMOVSD": 8, "VMOVSS": 4}
	splats    = map[string]int{"VBROADCASTSD": 8, "VMOVDDUP": 8, "VPBROADCASTQ": 8, "VBROADCASTSS": 4}
)

// registers returns the numbers of vector operands in Arm's order, which is the reverse of Go's.
// It loads size bytes for one that is in memory.
func (t *translation) registers(ops []operand.Op, size int) []int {
	numbers := make([]int, len(ops))
	for i, op := range ops {
		if m, ok := op.(operand.Mem); ok {
			t.load(m, size, loadedVector)
			numbers[len(ops)-1-i] = loadedVector
		} else {
			numbers[len(ops)-1-i] = number(op)
		}
	}
	return numbers
}

// vector translates an instruction on vector registers, and reports whether it is one that it knows.
func (t *translation) vector(opcode string, ops []operand.Op) bool {
	if stem, ok := strings.CutSuffix(opcode, "PD"); ok && t.packed(stem, ops, 8) {
		return true
	}
	if stem, ok := strings.CutSuffix(opcode, "PS"); ok && t.packed(stem, ops, 4) {
		return true
	}
	switch {
	case moveSizes[opcode] > 0 && len(ops) == 2:
		t.move(ops[0], ops[1], moveSizes[opcode])
	case splats[opcode] > 0 && operand.IsMem(ops[0]):
		t.broadcast(ops[0].(operand.Mem), ops[1].(reg.Register), splats[opcode])
	case direct[opcode].size > 0:
		t.encode(direct[opcode].form, t.registers(ops, direct[opcode].size)...)
	case shifts[opcode] != "":
		t.encode(form{syntax: fmt.Sprintf(shifts[opcode], value(ops[0]))}, t.registers(ops[1:], 16)...)
	case halves[opcode] != [3]form{}:
		r, forms := t.registers(ops, 16), halves[opcode]
		t.encode(forms[0], spareVector, r[1], r[2])
		t.encode(forms[1], r...)
		t.encode(forms[2], r[0], spareVector, r[0])
	default:
		return t.irregular(opcode, ops)
	}
	return true
}

func (t *translation) irregular(opcode string, ops []operand.Op) bool {
	switch opcode {
	case "VFMADD231SD":
		t.encode(form{syntax: "FMADDD FM, FD, FN, FD"}, t.registers(ops, 8)...)
	case "VFMADD213SD":
		t.encode(form{syntax: "FMADDD FD, FM, FN, FD"}, t.registers(ops, 8)...)
	case "VCVTTSS2SIQ", "VCVTTSD2SIQ":
		t.encode(form{syntax: "FCVTZS" + opcode[6:7] + " FD, " + general(ops[1])}, number(ops[0]))
	case "VCVTDQ2PD":
		r := t.registers(ops, 8)
		t.encode(form{"sxtl vD.2d, vN.2s", 0x0f20a400}, r...)
		t.encode(fromInteger.in(8), r[0], r[0])
	case "VPACKUSDW": // for numbers that fit
		t.encode(form{syntax: "VUZP1 VM.H8, VN.H8, VD.H8"}, t.registers(ops, 16)...)
	case "VPBROADCASTB":
		t.emit("MOVBU", t.place(ops[0], 1), spareInteger)
		t.encode(form{syntax: "VDUP " + spareInteger + ", VD.B16"}, number(ops[1]))
	case "VPMOVMSKB": // each byte's top bit moves to its own place in the byte, and the bytes are summed
		t.loadConstant(0x8040201008040201, loadedVector)
		t.encode(form{"cmlt vD.16b, vN.16b, #0", 0x4e20a800}, spareVector, number(ops[0]))
		t.encode(floating["VAND"], spareVector, spareVector, loadedVector)
		for range 3 {
			t.encode(form{syntax: "VADDP VN.B16, VN.B16, VD.B16"}, spareVector, spareVector)
		}
		t.encode(form{syntax: "VMOV VD.H[0], " + general(ops[1])}, spareVector)
	default:
		return false
	}
	return true
}

// packed translates arithmetic on lanes of the given size.
func (t *translation) packed(stem string, ops []operand.Op, size int) bool {
	switch f, simple := floating[stem]; {
	case stem == "VXOR" && same(ops[0], ops[1]):
		t.encode(zero, number(ops[2]))
	case stem == "VFMADD231" && same(ops[1], t.lane0):
		r := t.registers(ops, 16)
		t.encode(addByLane.in(size), r[0], r[2], r[1])
	case simple:
		t.encode(f.in(size), t.registers(ops, 16)...)
	case stem == "VFMADD213":
		r := t.registers(ops, 16)
		t.encode(move, spareVector, r[2])
		t.encode(floating["VFMADD231"].in(size), spareVector, r[0], r[1])
		t.encode(move, r[0], spareVector)
	case stem == "VMAX", stem == "VMIN":
		t.extreme(stem == "VMAX", t.registers(ops, 16), size)
	case stem == "VBLENDV": // for a condition that fills its lane
		r := t.registers(ops, 16)
		t.choose(r[0], r[3], r[2], r[1])
	case stem == "VROUND": // towards zero
		t.encode(truncate.in(size), t.registers(ops[1:], 16)...)
	case stem == "VCMP":
		return t.compare(value(ops[0]), t.registers(ops[1:], 16), size)
	default:
		return false
	}
	return true
}

// extreme gives the second source if either is NaN, as x86-64 does and neither FMAX nor FMAXNM would.
func (t *translation) extreme(largest bool, r []int, size int) {
	d, n, m := r[0], r[1], r[2]
	condition := d
	if d == n || d == m {
		condition = spareVector
	}
	if largest {
		t.encode(isGreater.in(size), condition, n, m)
	} else {
		t.encode(isGreater.in(size), condition, m, n)
	}
	t.choose(d, condition, n, m)
}

// choose picks whichever of three instructions overwrites the right operand.
func (t *translation) choose(d, condition, yes, no int) {
	switch d {
	case no:
		t.encode(form{syntax: "VBIT VM.B16, VN.B16, VD.B16"}, d, yes, condition)
	case yes:
		t.encode(form{syntax: "VBIF VM.B16, VN.B16, VD.B16"}, d, no, condition)
	default:
		if d != condition {
			t.encode(move, d, condition)
		}
		t.encode(form{syntax: "VBSL VM.B16, VN.B16, VD.B16"}, d, yes, no)
	}
}

// compare takes one of VCMPPD's predicates. With its bit 2 set, a predicate means the opposite.
func (t *translation) compare(predicate int, r []int, size int) bool {
	d, n, m, opposite := r[0], r[1], r[2], predicate&4 != 0
	switch predicate &^ 4 {
	case 0x00:
		t.encode(isEqual.in(size), d, n, m)
	case 0x11:
		t.encode(isGreater.in(size), d, m, n)
	case 0x12:
		t.encode(isAtLeast.in(size), d, m, n)
	case 0x1a: // the opposite of >
		t.encode(isGreater.in(size), d, n, m)
		opposite = !opposite
	case 0x03: // unordered, which a number is with itself only if it is NaN
		if n != m {
			return false
		}
		t.encode(isEqual.in(size), d, n, n)
		opposite = !opposite
	default:
		return false
	}
	if opposite {
		t.encode(invert, d, d)
	}
	return true
}

func (t *translation) move(from, to operand.Op, size int) {
	switch {
	case operand.IsMem(from):
		t.load(from.(operand.Mem), size, number(to))
	case operand.IsMem(to):
		t.store(number(from), size, to.(operand.Mem))
	case !same(from, to):
		t.encode(move, number(to), number(from))
	}
}

func (t *translation) broadcast(from operand.Mem, to reg.Register, size int) {
	t.lane0 = nil
	if from.Base == reg.StaticBase {
		word := uint64(t.data[from.Symbol.Name].Data[from.Disp/8].Value.(operand.U64))
		if size == 4 {
			word = word<<32 | word&(1<<32-1)
		}
		t.loadConstant(word, number(to))
		return
	}
	t.load(from, size, number(to))
	if t.onlyMultiplies(to) {
		t.lane0 = to
	} else {
		t.encode(duplicate.in(size), number(to), number(to))
	}
}

// onlyMultiplies reports whether r is a factor of the next few multiply-adds, and is then dead.
func (t *translation) onlyMultiplies(r reg.Register) bool {
	for _, node := range t.rest {
		in, ok := node.(*ir.Instruction)
		if !ok || !strings.HasPrefix(in.Opcode, "VFMADD231P") || !same(in.Operands[1], r) || same(in.Operands[0], r) || same(in.Operands[2], r) {
			return false
		}
		live := false
		for id := range in.LiveOut {
			live = live || t.function.Allocation.LookupDefault(id) == r.ID()
		}
		if !live {
			return true
		}
	}
	return false
}
