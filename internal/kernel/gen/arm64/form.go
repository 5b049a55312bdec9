package arm64

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A form is a vector instruction, with D, N and M for the numbers of its result and its sources.
// If Go's assembler knows it, it is in Go's syntax. If not it is in Arm's, and has its encoding.
type form struct {
	syntax string
	bits   uint32
}

var placeholder = regexp.MustCompile(`\b[vqxVF][DNM]\b`)

func (t *translation) encode(f form, registers ...int) {
	text := placeholder.ReplaceAllStringFunc(f.syntax, func(name string) string {
		return name[:1] + strconv.Itoa(registers[strings.Index("DNM", name[1:])])
	})
	if f.bits != 0 {
		for i, r := range registers {
			f.bits |= uint32(r) << []int{0, 5, 16}[i]
		}
		text = fmt.Sprintf("WORD $%#08x // %s", f.bits, text)
	}
	t.emit(text)
}

// in turns a form on float32s into the one on lanes of the given size.
func (f form) in(size int) form {
	if size == 4 {
		return f
	}
	if f.bits != 0 {
		f.bits |= 1 << 22
	}
	return form{strings.NewReplacer(".4s", ".2d", ".s[", ".d[", ".S4", ".D2", ".S[", ".D[").Replace(f.syntax), f.bits}
}

// Forms on float32s.
var (
	// floating is by the x86-64 name, less its PS or PD.
	floating = map[string]form{
		"VADD":  {"fadd vD.4s, vN.4s, vM.4s", 0x4e20d400},
		"VSUB":  {"fsub vD.4s, vN.4s, vM.4s", 0x4ea0d400},
		"VMUL":  {"fmul vD.4s, vN.4s, vM.4s", 0x6e20dc00},
		"VDIV":  {"fdiv vD.4s, vN.4s, vM.4s", 0x6e20fc00},
		"VHADD": {"faddp vD.4s, vN.4s, vM.4s", 0x6e20d400},
		"VSQRT": {"fsqrt vD.4s, vN.4s", 0x6ea1f800},

		"VFMADD231":  {syntax: "VFMLA VM.S4, VN.S4, VD.S4"},
		"VFNMADD231": {syntax: "VFMLS VM.S4, VN.S4, VD.S4"},
		"VUNPCKL":    {syntax: "VZIP1 VM.S4, VN.S4, VD.S4"},
		"VUNPCKH":    {syntax: "VZIP2 VM.S4, VN.S4, VD.S4"},
		"VAND":       {syntax: "VAND VM.B16, VN.B16, VD.B16"},
		"VOR":        {syntax: "VORR VM.B16, VN.B16, VD.B16"},
		"VXOR":       {syntax: "VEOR VM.B16, VN.B16, VD.B16"},
	}
	addByLane   = form{"fmla vD.4s, vN.4s, vM.s[0]", 0x4f801000}
	isEqual     = form{"fcmeq vD.4s, vN.4s, vM.4s", 0x4e20e400}
	isAtLeast   = form{"fcmge vD.4s, vN.4s, vM.4s", 0x6e20e400}
	isGreater   = form{"fcmgt vD.4s, vN.4s, vM.4s", 0x6ea0e400}
	fromInteger = form{"scvtf vD.4s, vN.4s", 0x4e21d800}
	truncate    = form{"frintz vD.4s, vN.4s", 0x4ea19800}
	duplicate   = form{syntax: "VDUP VN.S[0], VD.S4"}
)

var (
	move   = form{syntax: "VMOV VN.B16, VD.B16"}
	zero   = form{syntax: "VMOVI $0, VD.B16"}
	invert = form{"mvn vD.16b, vN.16b", 0x6e205800}
)

// direct has the other instructions that map one to one, with the bytes that each takes from memory.
var direct = map[string]struct {
	form
	size int
}{
	"VADDSD":     {form{syntax: "FADDD FM, FN, FD"}, 8},
	"VMULSD":     {form{syntax: "FMULD FM, FN, FD"}, 8},
	"VDIVSD":     {form{syntax: "FDIVD FM, FN, FD"}, 8},
	"VCVTPD2PSX": {form{"fcvtn vD.2s, vN.2d", 0x0e616800}, 16},
	"VCVTPS2PD":  {form{"fcvtl vD.2d, vN.2s", 0x0e617800}, 8},
	"VCVTDQ2PS":  {fromInteger, 16},
	"VPMOVSXWD":  {form{"sxtl vD.4s, vN.4h", 0x0f10a400}, 8},
	"VPADDQ":     {form{syntax: "VADD VM.D2, VN.D2, VD.D2"}, 16},
	"VPSUBB":     {form{syntax: "VSUB VM.B16, VN.B16, VD.B16"}, 16},
	"VPADDUSB":   {form{"uqadd vD.16b, vN.16b, vM.16b", 0x6e200c00}, 16},
	"VPCMPEQB":   {form{syntax: "VCMEQ VM.B16, VN.B16, VD.B16"}, 16},
	"VPSHUFB":    {form{syntax: "VTBL VM.B16, [VN.B16], VD.B16"}, 16}, // for indices under 16 or over 127
	"VPAND":      {floating["VAND"], 16},
	"VPOR":       {floating["VOR"], 16},
}

// halves has those that take three: the first puts one half of the work in a spare register, the
// second puts the other half in the result, and the third joins them.
var halves = map[string][3]form{
	"VPMADDUBSW": { // for factors that are not negative, and sums that do not saturate
		{"umull vD.8h, vN.8b, vM.8b", 0x2e20c000}, {"umull2 vD.8h, vN.16b, vM.16b", 0x6e20c000}, {syntax: "VADDP VM.H8, VN.H8, VD.H8"},
	},
	"VPMADDWD": {
		{"smull vD.4s, vN.4h, vM.4h", 0x0e60c000}, {"smull2 vD.4s, vN.8h, vM.8h", 0x4e60c000}, {syntax: "VADDP VM.S4, VN.S4, VD.S4"},
	},
}

var shifts = map[string]string{
	"VPSLLQ": "VSHL $%d, VN.D2, VD.D2",
	"VPSRLQ": "VUSHR $%d, VN.D2, VD.D2",
	"VPSLLD": "VSHL $%d, VN.S4, VD.S4",
}
