# Value checks, their priority relative to TileAllocation, and values at the limits of a format.

# A column of 64 elements, each `bits`. A destination of 128 bytes is too small for it.
.macro column type, bits
    .gpr a0 \bits
    BSTART.VEC TEXPANDS, \type; B.DIM LB0, 1; B.DIM LB1, 64; B.IOR [a0]; B.IOT mask=1111, last, ->t<256B>; BSTOP
.endm
.macro tall operation, type
    BSTART.TEPL \operation, \type; B.DIM LB0, 1; B.DIM LB1, 64
.endm
# A column of 64 elements from a TLOAD, since memory may hold an ill-formed element.
.map 0 0x1000 rw
.mem 0 U32 0x3f800001*64
.macro ill_formed
    BSTART.TLOAD TF32; B.DIM LB0, 1; B.DIM LB1, 64; B.IOT mask=1111, last, ->t<256B>; BSTOP
.endm

.test value-zero-divisor-of-an-expansion-outranks-allocation
column U32, 0
tall TROWEXPANDDIV, U32; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP
.fault TileLegality

.test value-zero-scalar-divisor-outranks-allocation
column U32, 7
.gpr a1 1 1 0x100000000 1
tall TDIVS, U32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a1]; BSTOP
.fault TileLegality; .abort
tall TREMS, U32; B.IOT t#1, mask=1111, last, ->u<256B>; B.IOR [a1]; BSTOP
.fault TileLegality

.test value-ill-formed-scalar-outranks-allocation
column TF32, 0x3f800000
.gpr a1 0x3f800001
tall TADDS, TF32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a1]; BSTOP
.fault TileLegality; .abort
tall TDIVS, TF32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a1]; BSTOP
.fault TileLegality; .abort
tall TCMPS, TF32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a1]; BSTOP
.fault TileLegality

.test value-ill-formed-in-both-operands-alike
ill_formed
tall TDIV, TF32; B.IOT t#1, t#1, mask=1111, last, ->u<256B>; BSTOP
.fault TileLegality; .abort
tall TADD, TF32; B.IOT t#1, t#1, mask=1111, last, ->u<256B>; BSTOP
.fault TileLegality

# HiF8's least magnitude is 2**-22, code 1. Half of it ties to zero, and anything more rounds up.
.test value-just-below-the-least-hif8
.mem 0x200 U32 0x34000000 0x34200000 0x34600000 0x33e00000
.gpr a0 0x200
BSTART.TLOAD FP32; B.DIM LB0, 4; B.IOR [a0]; B.IOT mask=1111, last, ->t<512B>
BSTART.TEPL TCVT, FP32; B.DATR HiF8; B.DIM LB0, 4; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.data U#1[0] 0x00 0x01 0x01 0x00
