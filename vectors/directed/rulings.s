# The project's rulings on operations and numbers, and corner cases that random programs rarely cover.
# Rulings on bindings and transfers are tested beside those rules.

.map 0 0x1000 rw

# A tile of one element.
.macro one type, value, to=t<128B>
    .mem 0 \type \value
    BSTART.TLOAD \type; B.IOT mask=1111, last, ->\to; BSTOP
.endm
.macro apply operation, type, sources, to=u<128B>, with=
    BSTART.TEPL \operation, \type; \with; B.DIM LB0, 1; B.IOT \sources, mask=1111, last, ->\to; BSTOP
.endm
# Each of the next three tests starts from reset, since flags are sticky.
.macro unary operation, type, value, result, flags
    .reset; one \type, \value; apply \operation, \type, t#1; .data U#1[0] \type \result; .flags \flags
.endm
.macro binary operation, type, left, right, result, flags
    .reset; one \type, \left; one \type, \right; apply \operation, \type, t#2 t#1
    .data U#1[0] \type \result; .flags \flags
.endm
# From FP32. The destination has as many rows as the source, so `size` follows from its type.
.macro convert value, type, size, controls, result, flags
    .reset; one FP32, \value, t<1KB>; apply TCVT, FP32, t#1, u<\size>, B.DATR \type Null \controls
    .data U#1[0] \type \result; .flags \flags
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test ruling-datr-code-31-inherits
one U32, 4
apply TADD, U32, t#1 t#1, with=B.DATR DTYPE_NONE; .tile U#1 U32 ND 32x1 1x1 128 1111; .data U#1[0] 8
apply TADD, U32, t#1 t#1, with=B.DATR S32; rejected
apply TCVT, U32, t#1, u<256B>, B.DATR FP64;       .data U#1[0] FP64 4

.test ruling-predicate-takes-a-bit-an-element
one U8, 4, t<1KB>; apply TCMP, U8, t#1 t#1; .tile U#1 PRED ND 1024x1 1x1 128 1111; .data U#1[0] 1
one U8, 4, t<2KB>; apply TCMP, U8, t#1 t#1; .fault TileAllocation

.test ruling-value-check-on-one-pe-faults-the-block
.mem 0 S32 7 -7 0 2; .gpr a0 0 4 8 12
BSTART.TLOAD S32; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>
apply TDIV, S32, t#1 t#1; rejected
BSTART.SFU TDIV, S32; B.DIM LB0, 1; B.IOT t#1, t#1, mask=1100, last, ->u<128B>; BSTOP; .data U#1[0] 1

.test ruling-flags-are-the-union-over-selected-pes
.mem 0 FP32 1 0 3 -1; .gpr a0 0 4 8 12
BSTART.TLOAD FP32; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>
BSTART.SFU TRSQRT, FP32; B.IOT t#1, mask=1000, last, ->u<128B>; BSTOP; .flags none
BSTART.SFU TRSQRT, FP32; B.IOT t#1, mask=1110, last, ->u<128B>; BSTOP; .flags DZ NX
BSTART.SFU TRSQRT, FP32; B.IOT t#1, mask=0001, last, ->u<128B>; BSTOP; .flags NV DZ NX

.test ruling-tile-tile-operations-record-flags
binary TADD, FP32, 1, 0x33800000, 1, NX
binary TMUL, FP16, 0x7bff, 2, inf, OF NX
binary TMUL, BF16, 0x0001, 0.5, 0, UF NX
binary TSUB, FP64, inf, inf, 0x7ff8000000000000, NV
binary TDIV, FP32, -1, 0, -inf, DZ
binary TMAX, FP32, 0x7f800001, 2, 2, NV
binary TADD, E4M3, 448, 448, 0x7f, OF NX

.test ruling-ill-formed-operands-fault
one TF32, 0x3f801000; one TF32, 1
apply TADD, TF32, t#1 t#2; rejected
apply TMUL, TF32, t#2 t#1; rejected
apply TSQRT, TF32, t#2; rejected
apply TROWSUM, TF32, t#2; rejected
.gpr a0 0x3f800001; apply TADDS, TF32, t#1, with=B.IOR [a0]; rejected
one HF32, 0x3f800800; apply TMAX, HF32, t#1 t#1; rejected
one HF32, 0x3f801000; apply TMAX, HF32, t#1 t#1; .data U#1[0] 0x3f801000
one E3M2, 0x40; apply TCVT, E3M2, t#1, u<512B>, B.DATR FP32; rejected
one E2M3, 0x80; apply TCVT, E2M3, t#1, u<512B>, B.DATR FP32; rejected
# Any subset of TFMA's operands may have the same ill-formed bit.
.macro fma_tf32 factors, addend
    BSTART.VEC TFMA, TF32; B.DIM LB0, 1; B.IOT \factors, mask=1111; B.IOT \addend, mask=1111, last, ->u<128B>; BSTOP
.endm
one TF32, 0x3f801000; one TF32, 1
fma_tf32 t#1 t#1, t#2; rejected
fma_tf32 t#2 t#1, t#2; rejected
fma_tf32 t#1 t#2, t#2; rejected
fma_tf32 t#2 t#2, t#1; rejected
fma_tf32 t#1 t#1, t#1; .data U#1[0] TF32 2

.test ruling-copies-keep-ill-formed-bits
one TF32, 1; apply TCMP, TF32, t#1 t#1, m<128B>
one TF32, 0x3f800001
BSTART.VEC TSEL, TF32; B.DIM LB0, 1; B.IOT m#1, t#1, mask=1111; B.IOT t#2, mask=1111, last, ->u<128B>; BSTOP
.data U#1[0] 0x3f800001
.gpr a0 0x3f800003; apply TEXPANDS, HF32, sources=, with=B.IOR [a0]; .data U#1[0] 0x3f800003
one E3M2, 0xff; .gpr a0 0x100
BSTART.TMOV E3M2; B.IOT t#1, mask=1111, last, ->t<128B>
BSTART.TSTORE E3M2; B.IOR [a0]; B.IOT t#1, mask=1000, last; BSTOP; .stored 0x100 0xff

.test ruling-fma
.macro fma a, b, c, result, flags
    .reset; one FP32, \a; one FP32, \b; one FP32, \c
    BSTART.VEC TFMA, FP32; B.DIM LB0, 1; B.IOT t#3, t#2, mask=1111; B.IOT t#1, mask=1111, last, ->u<128B>
    BSTOP; .data U#1[0] \result; .flags \flags
.endm
fma 0x7fc00001, inf, -inf, 0x7fc00000, none
fma 0, inf, 0x7fc00001, 0x7fc00000, NV
fma 0x3f800800, 0x3f800800, -1, 0x3a000400, none     # (1 + 2^-12)^2 - 1 keeps its 2^-24

.test ruling-float-remainder-is-floored
binary TREM, FP32, 5.5, -2, -0.5, none
binary TREM, FP32, -5.5, 2, 0.5, none
binary TREM, FP32, 4, -2, -0.0, none
binary TREM, FP32, -4, 2, 0, none
binary TREM, FP32, 0xb0800000, 1, 1, NX     # 1 - 2^-30 rounds to the divisor
binary TREM, FP32, 3, inf, 3, none
binary TREM, FP32, -3, inf, inf, none
binary TREM, FP32, inf, 1, 0x7fc00000, NV
binary TREM, FP32, 1, 0, 0x7fc00000, NV

.test ruling-functions-are-correctly-rounded
# The FP32 arguments that are hardest to round, with results from 80-digit decimal arithmetic.
unary TEXP, FP32, 0xc16912cd, 0x34fd331b, NX
unary TLOG, FP32, 0x65d890d3, 0x4254d1f9, NX
unary TRSQRT, FP32, 0x403a18e3, 0x3f16209e, NX
unary TRECIP, FP32, 3, 0x3eaaaaab, NX
unary TEXP, FP64, 1, 2.71828182845904523536, NX
unary TLOG, FP64, 2, 0.69314718055994530942, NX
unary TSQRT, FP64, 2, 1.41421356237309504880, NX
unary TEXP, FP16, 0, 1, none
unary TLOG, BF16, 1, 0, none
unary TRSQRT, E5M2, 4, 0.5, none

.test ruling-convert-nan-to-integer
convert 0x7fc00000, S32, 1KB, Default, 0x80000000, NV
convert 0x7fc00000, U8, 256B, Default, 255, NV
convert 0x7fc00000, S32, 1KB, sat, 0, NV

.test ruling-convert-infinity-to-integer
convert inf, S16, 512B, Default, -32768, NV
convert -inf, U16, 512B, Default, 65535, NV
convert inf, S16, 512B, sat, 32767, NV
convert -inf, U16, 512B, sat, 0, NV

.test ruling-convert-out-of-range-to-integer
convert 300, S8, 256B, Default, 44, OF NX
convert 300, S8, 256B, sat, 127, OF NX
convert -1, U8, 256B, Default, 255, OF NX
convert -1, U8, 256B, sat, 0, OF NX
convert 127.5, S8, 256B, Default, 127, NX
convert 127.5, S8, 256B, RNE, -128, OF NX

.test ruling-convert-nan-to-float
convert 0xffc12345, FP16, 512B, sat, 0x7e00, none
convert 0x7f800001, BF16, 512B, Default, 0x7fc0, NV
convert 0xffc00000, E3M2, 256B, Default, 0x00, none
convert 0x7f800001, E2M1X2, 128B, sat, 0x0, NV

.test ruling-convert-infinity-to-float
convert -inf, FP16, 512B, Default, 0xfc00, none
convert -inf, FP16, 512B, sat, 0xfbff, OF NX
convert inf, E4M3, 256B, Default, 0x7f, OF NX
convert -inf, E4M3, 256B, sat, 0xfe, OF NX
convert inf, E3M2, 256B, Default, 0x1f, OF NX
convert -inf, E2M1X2, 128B, Default, 0xf, OF NX

.test ruling-convert-overflow
convert 1e6, FP16, 512B, RNE, 0x7c00, OF NX
convert 1e6, FP16, 512B, RTZ, 0x7bff, OF NX
convert 1e6, FP16, 512B, RTM, 0x7bff, OF NX
convert -1e6, FP16, 512B, RTM, 0xfc00, OF NX
convert 1e6, FP16, 512B, RTO, 0x7bff, OF NX
convert 1e6, FP16, 512B, RNE sat, 0x7bff, OF NX
convert 1e6, E4M3, 256B, RNE, 0x7f, OF NX
convert -1e6, E2M3, 256B, RNE, 0x3f, OF NX

.test ruling-convert-underflow-is-judged-with-an-unbounded-exponent
convert 0x387fe000, FP16, 512B, RNE, 0x0400, UF NX
convert 0x387ff000, FP16, 512B, RNE, 0x0400, NX

.test ruling-padding-extremes-are-the-true-ones
one FP32, 1, t<1KB>
.macro extremes type, size, max, min
    apply TCVT, FP32, t#1, u<\size>, B.DATR \type Max; .pad U#1 \max; .release U#1
    apply TCVT, FP32, t#1, u<\size>, B.DATR \type Min; .pad U#1 \min; .release U#1
.endm
extremes FP64, 2KB, 0x7fefffffffffffff, 0xffefffffffffffff
extremes FP32, 1KB, 0x7f7fffff, 0xff7fffff
extremes TF32, 1KB, 0x7f7fe000, 0xff7fe000; extremes HF32, 1KB, 0x7f7ff000, 0xff7ff000
extremes FP16, 512B, 0x7bff, 0xfbff;        extremes BF16, 512B, 0x7f7f, 0xff7f
extremes HiF8, 256B, 0x6e, 0xee;            extremes E8M0, 256B, 0xfe, 0x00
extremes E4M3, 256B, 0x7e, 0xfe;            extremes E5M2, 256B, 0x7b, 0xfb
extremes E3M2, 256B, 0x1f, 0x3f;            extremes E2M3, 256B, 0x1f, 0x3f
extremes E2M1X2, 128B, 0x7, 0xf;            extremes E1M2X2, 128B, 0x7, 0xf
extremes HiF4X2, 128B, 0x7, 0xf
extremes S4X2, 128B, 0x7, 0x8;              extremes U4X2, 128B, 0xf, 0x0
extremes S16, 512B, 0x7fff, 0x8000;         extremes U64, 2KB, 0xffffffffffffffff, 0

.test expdif-mixed-forms-widen-before-subtracting
# 1 - 2^-12 is exact in FP32 and rounds to 1 in both narrow types.
.macro widened operation, type
    one \type, 1; one \type, 0.000244140625; apply \operation, \type, t#2 t#1, u<256B>, B.DATR FP32
    .tile U#1 FP32 ND 64x1 1x1 256 1111; .data U#1[0] 0x402ded75
.endm
widened TROWEXPANDEXPDIF, FP16; widened TROWEXPANDEXPDIF, BF16
widened TCOLEXPANDEXPDIF, FP16; widened TCOLEXPANDEXPDIF, BF16
.flags NX
binary TROWEXPANDEXPDIF, FP16, 1, 0.000244140625, 0x4170, NX

.test expdif-refuses-other-pairs-of-types
one FP32, 1, t<256B>; apply TROWEXPANDEXPDIF, FP32, t#1 t#1, with=B.DATR FP16; rejected
one FP16, 1; apply TCOLEXPANDEXPDIF, FP16, t#1 t#1, with=B.DATR BF16; rejected
one E5M2, 1; apply TROWEXPANDEXPDIF, E5M2, t#1 t#1; rejected

.test timg2col-has-no-feature-map
one FP16, 1
apply TIMG2COL, FP16, t#1; rejected
apply TIMG2COL, FP16, t#1 t#1; .fault BundleControl
