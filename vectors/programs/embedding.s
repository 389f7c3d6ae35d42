# output[32][8] = table[tokens[32]][8]. Each PE gathers two batches of four rows, with indices from scalar stores.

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
# Sets `to` to `label` plus `bytes` for each lower PE.
.macro locate label, bytes, to
    la \label, ->\to; ssrget 0x802, ->t; addi zero, \bytes, ->t; madd t#1, t#2, \to, ->\to
.endm
.macro exit
    C.BSTART.SYS; c.movi 0, ->a0; addi zero, 94, ->a7; acrc 1; C.BSTOP
.endm

_start:
    fill table, 160, 6
    locate tokens, 8, s0; locate output, 256, s1; locate indices, 128, s2; la table, ->s3
    li 32, ->x0; c.movi 2, ->s4
next_batch:
    BSTART DIRECT, write_indices; setret gather, ->ra
gather:
    load s2, x0, 4, t<128B>, type=U32
    BSTART.MGATHER FP32; C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1; B.IOR [s3]; B.IOT t#1, mask=1111, last, ->u<128B>
    store u#1, s1, x0, 4
    BSTART COND, next_batch; addi s0, 4, ->s0; addi s1, 128, ->s1; subi s4, 1, ->s4; setc.ne s4, zero
    exit

# Writes the byte offset of each element of the four tokens at s0.
write_indices:
    FENTRY [ra ~ s0], sp!, 16
    C.BSTART.STD; c.movi 0, ->a0
next_index:
    BSTART COND, next_index
    srli a0, 3, ->t; lbu [s0, t#1], ->u; andi a0, 7, ->t; add t#1, u#1<<3, ->t; c.slli t#1, 2, ->t
    sw t#1, [s2, a0<<2]; addi a0, 1, ->a0; setc.ltui a0, 32
    FRET.STK [ra ~ s0], sp!, 16

.data
table: .zero 640
output: .zero 1024
indices: .zero 512
tokens: .byte 7, 0, 19, 3, 3, 12, 5, 18, 1, 16, 9, 9, 14, 2, 11, 6, 17, 4, 13, 8, 0, 10, 15, 19, 2, 7, 12, 1, 18, 5, 16, 11
