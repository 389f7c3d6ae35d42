# c[32][16] = a[32][32] x b[32][16], in tiles of 8 x 8. Each PE computes eight rows.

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

_start:
    fill a, 1024, 1; fill b, 512, 2
    locate a, 1024, s0; locate c, 512, s1; la b, ->s2
    li 128, ->x0; li 64, ->x1; c.movi 2, ->s3
next_columns:
    C.BSTART.STD; c.movr s0, ->a0; c.movr s2, ->a1; c.movi 3, ->a2
    load a0, x0, 8, t<512B>, ND2M16; load a1, x1, 8, m<256B>, ND2N8
    product TMATMUL, 8; B.IOT t#1, m#1, mask=1111, last, ->u<512B>
next_depth:
    C.BSTART.STD; addi a0, 32, ->a0; addi a1, 512, ->a1
    load a0, x0, 8, t<512B>, ND2M16; load a1, x1, 8, m<256B>, ND2N8
    product TMATMUL.ACC, 8; B.IOT u#1, t#1, mask=1111; B.IOT m#1, mask=1111, last, ->u<512B>
    BSTART COND, next_depth; subi a2, 1, ->a2; setc.ne a2, zero
    store u#1, s1, x1, 8, M162ND
    BSTART COND, next_columns; addi s1, 32, ->s1; addi s2, 32, ->s2; subi s3, 1, ->s3; setc.ne s3, zero
    exit

.data
a: .zero 4096
b: .zero 2048
c: .zero 2048
