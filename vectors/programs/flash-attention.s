# output[16][8] = softmax(q[16][8] x keys[8][24]) x v[24][8], eight keys at a time. Each PE computes four rows.
# Between iterations U#2 is the running maximum, U#1 the running sum, M#1 the unscaled output, and N#1 is q.

# Stores `count` FP32 multiples of `scale` in -3..4 at `label`. Every PE stores the same values.
.macro fill label, count, seed, scale=0x3f800000
    la \label, ->a0; li \count, ->a1; li \seed, ->a2; li \scale, ->a3; li 1103515245, ->a4
    BSTART COND, .
    mul a2, a4, ->t; addi t#1, 1234, ->a2; bxu a2, 20, 3, ->t; subi t#1, 3, ->t
    scvtf.sd2fs t#1, ->t; fmul.fs t#1, a3, ->t; swi t#1, [a0, 0]
    addi a0, 4, ->a0; subi a1, 1, ->a1; setc.ne a1, zero
    C.BSTART.STD
.endm
.macro load base, stride, rows, to, layout=NORM, type=FP32
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE; C.B.DIMI 8, ->lb0; C.B.DIMI \rows, ->lb1
    B.IOR [\base, \stride]; B.IOT mask=1111, last, ->\to
.endm
.macro store source, base, stride, rows, layout=NORM
    BSTART.TSTORE FP32; B.DATR \layout, DTYPE_NONE; C.B.DIMI 8, ->lb0; C.B.DIMI \rows, ->lb1
    B.IOR [\base, \stride]; B.IOT \source, mask=1111, last
.endm
# Opens a product of `rows` x 8 by 8 x 8.
.macro product form, rows
    BSTART.CUBE \form, FP32; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
    C.B.DIMI \rows, ->lb0; C.B.DIMI 8, ->lb1; C.B.DIMI 8, ->lb2
.endm
# Sets `to` to `label` plus `bytes` for each lower PE.
.macro locate label, bytes, to
    la \label, ->\to; ssrget 0x802, ->t; addi zero, \bytes, ->t; madd t#1, t#2, \to, ->\to
.endm
.macro exit
    C.BSTART.SYS; c.movi 0, ->a0; addi zero, 94, ->a7; acrc 1; C.BSTOP
.endm
.macro op operation, sources, to, columns=8, with=
    BSTART.TEPL \operation, FP32; \with; C.B.DIMI \columns, ->lb0; C.B.DIMI 4, ->lb1
    B.IOT \sources, mask=1111, last, ->\to<128B>
.endm
# Multiplies two tiles, and converts the product to the ND layout through the PE's scratch memory.
.macro multiply sources
    product TMATMUL, 4; B.IOT \sources, mask=1111, last, ->t<512B>
    store t#1, s4, x0, 4, M162ND; load s4, x0, 4, t<128B>
.endm

_start:
    fill q, 128, 3, 0x3e800000; fill keys, 192, 4, 0x3f000000; fill v, 192, 5
    locate q, 128, s0; la keys, ->s1; la v, ->s2; locate output, 128, s3; locate scratch, 128, s4
    li 32, ->x0; li 96, ->x1; c.movi 3, ->s5; lui -0xf000, ->a0    # a0 is -2^99
    load s0, x0, 4, n<512B>, ND2M16
    op TEXPANDS, sources=, to=u, columns=1, with=B.IOR [a0]
    op TEXPANDS, sources=, to=u, columns=1, with=B.IOR [zero]
    op TEXPANDS, sources=, to=m, with=B.IOR [zero]
next_keys:
    load s1, x1, 8, t<256B>, ND2N8; multiply n#1 t#1    # the scores
    op TROWMAX, t#1, t
    op TMAX, t#1 u#2, u, 1
    op TROWEXPANDEXPDIF, t#2 u#1, t; store t#1, s4, x0, 4    # the weights
    op TROWSUM, t#1, t
    op TROWEXPANDEXPDIF, u#3 u#1, t, 1    # rescales the earlier keys
    op TROWEXPANDMUL, m#1 t#1, m
    op TMUL, u#2 t#1, t, 1
    op TADD, t#1 t#3, u, 1
    load s4, x0, 4, t<512B>, ND2M16; load s2, x0, 8, t<256B>, ND2N8; multiply t#2 t#1
    op TADD, m#1 t#1, m
    BSTART COND, next_keys; addi s1, 32, ->s1; addi s2, 256, ->s2; subi s5, 1, ->s5; setc.ne s5, zero
    op TROWEXPANDDIV, m#1 u#1, t; store t#1, s3, x0, 4
    exit

.data
q: .zero 512
keys: .zero 768
v: .zero 768
output: .zero 512
scratch: .zero 512
