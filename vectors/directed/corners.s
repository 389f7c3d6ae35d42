# Corner cases of views, generations and the CUBE rearrangements. Word n of memory holds n, up to 511.

.map 0 0x2000 rw
.mem 0 U32 0..511
.gpr a2 0x1000 0x1200 0x1400 0x1600
.gpr a3 32

.macro shape columns, rows, width
    B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width
.endm
# Two rows of `columns` words, counting from 0.
.macro cube type=U32, columns=2, layout=ND2M32, size=256B
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE, Null; B.DIM LB0, \columns; B.DIM LB1, 2
    B.IOT mask=1111, last, ->t<\size>; BSTOP
.endm

# Copies two columns of S0, and makes that copy the first writer of a parent with four valid columns.
.macro widen_a_narrow_copy size, cells, parent
    BSTART.TMOV U32; B.DIM LB0, 2; B.IOS S0, mask=1000; B.IOT mask=1000, last, ->t<\size>
    BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S1<\size>; B.ASSEMBLE 1, 0, zero, 0, \parent
    BSTART.TLOAD U32; shape 4, 1, 8; B.IOS mask=1000, ->S1<\size>; B.ASSEMBLE 0, 1, zero, \cells, 0
    BSTART.TSTORE U32; B.DIM LB1, 1; B.IOR [a2, a3]; B.IOS S1, mask=1000; BSTOP
.endm

# Makes T#1, with two valid columns, the first writer of a parent with four, and stores the parent's first row.
.macro widen
    BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S1<128B>; B.ASSEMBLE 1, 0, zero, 0, 256B
    BSTART.TLOAD U32; shape 4, 1, 8; B.IOS mask=1000, ->S1<128B>; B.ASSEMBLE 0, 1, zero, 1, 0
    BSTART.TSTORE U32; B.DIM LB1, 1; B.IOR [a2, a3]; B.IOS S1, mask=1000; BSTOP
.endm
.macro narrow pad
    BSTART.VEC TEXPANDS, U32; B.DATR \pad; shape 2, 4, 8; B.IOR [a3]; B.IOT mask=1000, last, ->t<128B>
.endm

.test empty-view-below-the-valid-rows-stores-nothing
BSTART.TLOAD U32; shape 8, 6, 8; B.IOS mask=1000, ->S0<512B>; BSTOP
.gpr a4 0 1 2 3
.gpr pe3 a2 0x900001
BSTART.TSTORE U32; B.IOR [a2, a3]; B.IOS S0, mask=1111; B.SUBVIEW 0, a4, 0, 128B; BSTOP
.stored 0x1000 U32 0..31; .stored 0x1200 U32 32..47 0*16; .stored 0x1400 U32 0*32

.test empty-view-right-of-the-valid-columns-stores-nothing
BSTART.TLOAD U32; shape 20, 2, 64; B.IOS mask=1000, ->S0<512B>; BSTOP
BSTART.TSTORE U32; B.IOR [a2, a3]; B.IOS S0, mask=1000; B.SUBVIEW 0, zero, 1, 128B; BSTOP
.stored 0x1000 U32 0*32

.test generation-takes-the-room-of-the-contents-that-it-replaces
BSTART.TLOAD U32; shape 8, 1, 8; B.IOS mask=1000, ->S0<256KB>; BSTOP
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1000, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; BSTOP
.tile S0 U32 ND 4x8 4x8 128 1000

.test open-generation-and-old-contents-are-charged-once
BSTART.TLOAD U32; shape 8, 1, 8; B.IOS mask=1000, ->S0<128KB>; BSTOP
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1000, ->S0<128B>; B.ASSEMBLE 1, 0, zero, 0, 128KB; BSTOP
BSTART.TLOAD U32; shape 8, 1, 8; B.IOS mask=1000, ->S1<128KB>; BSTOP
.tile S1 U32 ND 4096x8 1x8 131072 1000

.test rearrangement-ignores-an-ordinary-layout-code
cube
.gpr a4 0x100
BSTART.SFU TUNPACK, U32; B.DATR ND2DN; B.IOT t#1, mask=1111, last, ->u<256B>; B.IOR [a4]; BSTOP
.tile U#1 U32 M32 32x2 2x2 256 1111
.data U#1[1] U32 2 3

.test rearrangement-allocates-before-it-checks-the-control-word
cube
BSTART.SFU TUNPACK, U32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a4]; BSTOP
.fault TileAllocation

.test rearrangement-allocates-before-it-checks-the-source-type
cube FP32
.gpr a4 0x100
BSTART.SFU TUNPACK, U32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a4]; BSTOP
.fault TileAllocation

.test rearrangement-allocates-before-it-refuses-n8
cube U32, 9, ND2N8
.gpr a4 0x100
BSTART.SFU TUNPACK, U32; B.IOT t#1, mask=1111, last, ->u<128B>; B.IOR [a4]; BSTOP
.fault TileAllocation

.test rearrangement-checks-attributes-before-its-arrangement
cube
BSTART.SFU TUNPACK, U32; B.DATR Max; B.IOT t#1, mask=1111, last, ->u<256B>; BSTOP
.fault TileLegality

.test view-store-does-not-compare-the-layout
BSTART.TLOAD U32; shape 8, 16, 8; B.IOS mask=1000, ->S0<512B>; BSTOP
BSTART.TSTORE U32; B.DATR ND2DN; B.IOR [a2, a3]; B.IOS S0, mask=1000; B.SUBVIEW 0, zero, 1, 128B; BSTOP
.stored 0x1000 U32 32..63 0

.test view-store-with-zero-columns-has-stride-zero
BSTART.TLOAD U32; shape 8, 16, 8; B.IOS mask=1000, ->S0<512B>; BSTOP
BSTART.TSTORE U32; B.DIM LB2, 0; B.IOS S0, mask=1000; B.SUBVIEW 0, zero, 1, 128B; BSTOP
.stored 0 U32 56..63 8..15

.test view-move-takes-omitted-dimensions-from-the-register
BSTART.TLOAD U32; shape 8, 16, 8; B.IOS mask=1000, ->S0<512B>; BSTOP
BSTART.TMOV U32; B.IOS S0, mask=1111; B.SUBVIEW 0, zero, 1, 128B; B.IOT mask=1111, last, ->t<128B>; BSTOP
.fault TileLegality

.test empty-view-cannot-be-moved
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1000, ->S0<512B>; BSTOP
BSTART.TMOV U32; shape 8, 4, 8; B.IOS S0, mask=1000; B.SUBVIEW 0, zero, 1, 128B; B.IOT mask=1000, last, ->t<128B>; BSTOP
.fault TileLegality

# The copy keeps two defined columns as padding, and the rest of its padding is undefined.
.test partly-defined-padding-enters-a-parent
BSTART.TLOAD U32; shape 4, 4, 8; B.IOS mask=1000, ->S0<128B>
BSTART.TMOV U32; B.DIM LB0, 2; B.IOS S0, mask=1000; B.IOT mask=1000, last, ->t<128B>
BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S1<128B>; B.ASSEMBLE 1, 0, zero, 0, 256B
BSTART.TLOAD U32; shape 4, 4, 8; B.IOS mask=1000, ->S1<128B>; B.ASSEMBLE 0, 1, zero, 1, 0
BSTART.TSTORE U32; B.IOR [a2, a3]; B.IOS S1, mask=1000; BSTOP
.data S1[3] 24..27 x*4; .stored 0x1000 U32 0..3 0*4 8..11 0*4

.test padding-cut-from-a-full-register-enters-a-parent
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1000, ->S0<128B>
widen_a_narrow_copy 128B, 1, 256B
.stored 0x1000 U32 0..3 0

.test padding-cut-from-a-parent-of-full-writers-enters-a-parent
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1111, ->S0<128B>; B.ASSEMBLE 1, 0, zero, 0, 256B
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1111, ->S0<128B>; B.ASSEMBLE 0, 1, zero, 1, 0
widen_a_narrow_copy 256B, 2, 512B
.stored 0x1000 U32 0..3 0

.test padding-cut-from-a-parent-of-mixed-writers-enters-a-parent
BSTART.TLOAD U32; shape 8, 3, 8; B.IOS mask=1000, ->S0<128B>; B.ASSEMBLE 1, 0, zero, 1, 256B
BSTART.TLOAD U32; shape 8, 4, 8; B.IOS mask=1000, ->S0<128B>; B.ASSEMBLE 0, 1, zero, 0, 0
widen_a_narrow_copy 256B, 2, 512B
.stored 0x1000 U32 0..3 0; .data S1[6] 16..23 / x*8

.test padding-cut-from-a-parent-with-a-missing-quarter-enters-a-parent
BSTART.TLOAD U32; shape 8, 3, 8; B.IOS mask=1110, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B
widen_a_narrow_copy 128B, 1, 256B
.stored 0x1000 U32 0..3 0; .data S1[2] 16..23 / x*8

.test partly-defined-padding-enters-a-plain-register
BSTART.TLOAD U32; shape 4, 4, 8; B.IOS mask=1000, ->S0<128B>
BSTART.TMOV U32; B.DIM LB0, 2; B.IOS S0, mask=1000; B.IOT mask=1000, last, ->t<128B>
BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S1<128B>; BSTOP
.data S1[3] 24 25 26 27

.test padding-with-a-value-enters-a-parent
narrow Max; widen
.stored 0x1000 U32 32 32 0xffffffff 0xffffffff

.test padding-without-a-value-does-not-enter-a-parent
narrow Null; widen
.fault TileLegality

.test load-replaces-the-defined-padding-of-a-register
narrow Max; BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S0<128B>
BSTART.TLOAD U32; shape 2, 4, 8; B.IOS mask=1000, ->S0<128B>
BSTART.TMOV U32; B.IOS S0, mask=1000; B.IOT mask=1000, last, ->t<128B>
widen
.fault TileLegality

.test move-replaces-the-defined-padding-of-a-register
narrow Max; BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S0<128B>
narrow Null; BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S0<128B>
BSTART.TMOV U32; B.IOS S0, mask=1000; B.IOT mask=1000, last, ->t<128B>
widen
.fault TileLegality

.test padding-is-kept-by-a-move-and-an-insertion
narrow Max
BSTART.TMOV U32; B.IOT t#1, mask=1000, last, ->t<128B>
BSTART.TEPL TINSERT, U32; B.IOT t#1, t#2, mask=1000, last, ->t<128B>
widen
.stored 0x1000 U32 32 32 0xffffffff 0xffffffff

.test padding-of-a-scatter-enters-a-parent
narrow Null
BSTART.VEC TEXPANDS, U32; shape 2, 1, 8; B.IOT mask=1000, last, ->u<128B>
BSTART.VEC TEXPANDS, U32; shape 2, 1, 8; B.IOR [a3]; B.IOT mask=1000, last, ->u<128B>
BSTART.TEPL TSCATTER, U32; shape 2, 4, 8; B.IOT u#1, u#2, mask=1000, last, ->t<128B>
widen
.stored 0x1000 U32 32 32 0 0

.test padding-of-a-view-enters-a-parent
narrow Max
BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S0<128B>
BSTART.TMOV U32; B.IOS S0, mask=1000; B.SUBVIEW 0, zero, 0, 128B; B.IOT mask=1000, last, ->t<128B>; BSTOP
.pad T#1 0xffffffff
widen
.stored 0x1000 U32 32 32 0xffffffff 0xffffffff

.test move-cannot-inherit-a-type-from-a-cube-tile-that-lends-no-shape
cube size=1KB
BSTART.TMOV DTYPE_NONE; shape 64, 64, 64; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.fault TileLegality; .abort
BSTART.TMOV U32; shape 64, 64, 64; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.fault TileAllocation
