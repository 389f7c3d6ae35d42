# B.SUBVIEW on a Local source. Halfword n of memory holds n, up to 4095, so element (row, column) of a parent holds
# row * columns + column. A cell of U16 is 16x4 in M16, 32x2 in M32 and 8x8 in N8.

.map 0 0x20000 rw
.mem 0 U16 0..4095

.macro parent layout, columns, rows, size=512B, mask=1111
    BSTART.TLOAD U16; B.DATR ND2\layout; B.DIM LB0, \columns; B.DIM LB1, \rows; B.IOT mask=\mask, last, ->t<\size>; BSTOP
.endm
# The view starts at a4 plus `cell`. TMOV inherits the view's shape.
.macro move cell, size=128B, to=u<128B>, with=, mask=1111
    BSTART.TMOV U16; \with; B.IOT t#1, mask=\mask, last, ->\to; B.SUBVIEW 0, a4, \cell, \size; BSTOP
.endm
.gpr a2 0x10000; .gpr a3 32
.macro store cell, size=128B, with=
    BSTART.TSTORE U16; \with; B.IOR [a2, a3]; B.IOT t#1, mask=1000, last; B.SUBVIEW 0, a4, \cell, \size; BSTOP
.endm
.macro filler hand, size=128B, mask=1111
    BSTART.TLOAD U32; B.IOT mask=\mask, last, ->\hand<\size>; BSTOP
.endm
.macro rejected fault=TileLegality
    .fault \fault; .abort
.endm

.test local-view-of-m16-is-an-nd-tile-with-undefined-padding
parent M16, 14, 2; move 1
.tile U#1 U16 ND 16x4 2x4 128 1111; .data U#1[0] 4..7 / 18..21; .pad U#1 x
move 2, 256B, u<256B>
.tile U#1 U16 ND 16x8 2x6 256 1111; .data U#1[0] 8..13 / 22..27
.tile T#1 U16 M16 16x16 2x14 512 1111

.test local-view-of-m32-is-cut-at-the-last-cell
parent M32, 5, 3; move 2, 64KB
.tile U#1 U16 ND 64x1 3x1 128 1111; .data U#1[0] 4 / 9 / 14
move 3; rejected

.test local-view-of-n8-is-cut-at-the-end-of-a-column-of-cells
parent N8, 10, 10; move 1, 512B
.tile U#1 U16 ND 8x8 2x8 128 1111; .data U#1[0] 80..87 / 90..97
move 2, 256B, u<256B>
.tile U#1 U16 ND 64x2 10x2 256 1111; .data U#1[0] 8 9; .data U#1[9] 98 99
move 4; rejected

.test local-view-of-a-tall-m32-tile-is-all-later-columns-of-cells
parent M32, 6, 33, 1KB; move 1, 512B, u<512B>
.tile U#1 U16 ND 64x4 33x4 512 1111; .data U#1[0] 2..5; .data U#1[32] 194..197
move 1, 256B, u<256B>; rejected
move 3, 1KB; rejected

.test local-view-of-the-largest-tile
parent M16, 2048, 2, 64KB; move 0, 64KB, u<64KB>; .data U#1[1] 2048..4095
move 511, 64KB; .data U#1[0] 2044..2047 / 4092..4095
move 512, 64KB; rejected

.test local-view-offset-is-read-when-the-modifier-executes
parent M16, 16, 1; .gpr a4 0xffffffffffffffff
BSTART.TMOV U16; B.IOT t#1, mask=1111, last, ->u<128B>; B.SUBVIEW 0, a4, 3, 128B; .gpr a4 0; BSTOP
.data U#1[0] 8..11
.gpr a4 0x100000000; move 0; rejected
parent N8, 1, 1; .gpr a4 0x80000000; move 0; rejected

.test local-view-offsets-must-agree-on-selected-pes
parent M16, 16, 1; .gpr a4 1 1 1 2
move 0, mask=1110; .data U#1[0] 4..7
BSTART.TMOV U16; B.IOT t#1, mask=1111, last, ->u<128B>; B.SUBVIEW 0, a4, 0, 128B; .fault Unsupported
B.SUBVIEW 0, zero, 3, 128B; BSTOP; .data U#1[0] 12..15

.test local-view-may-be-both-sources
parent M16, 16, 1
BSTART.VEC TSUB, U16; B.DIM LB0, 4; B.IOT t#1, t#1, mask=1111, last, ->u<128B>
B.SUBVIEW 0, zero, 3, 128B; B.SUBVIEW 1, zero, 1, 128B; BSTOP
.data U#1[0] 8*4

.test local-view-modifiers-need-a-role-an-order-and-a-local-size
parent M16, 16, 1
BSTART.TMOV U16; B.IOT t#1, mask=1111, last, ->u<128B>
B.SUBVIEW 1, zero, 0, 128B; .fault BundleControl
B.SUBVIEW 1, zero, 0, 128KB; .fault TileLegality
B.SUBVIEW 0, zero, 0, 128B; B.SUBVIEW 0, zero, 0, 128B; rejected BundleControl
BSTART.VEC TSUB, U16; B.IOT t#1, t#1, mask=1111, last, ->u<128B>
B.SUBVIEW 1, zero, 0, 128B; B.SUBVIEW 0, zero, 0, 128B; .fault BundleControl

.test local-view-needs-a-cube-parent-and-is-not-cube
filler t; move 0; rejected
parent M16, 4, 1
BSTART.TSTORE U16; B.DATR M162ND; B.DIM LB0, 4; B.DIM LB1, 1; B.IOT t#1, mask=1000, last; B.SUBVIEW 0, zero, 0, 128B
BSTOP; rejected

.test local-view-size-is-not-rounded
parent M16, 12, 2; store 0, 512B
.stored 0x10000 U16 0..11 0*4 12..23
move 0, 512B, u<512B>; rejected
parent M16, 12, 13; store 0, 512B; rejected

.test local-view-takes-its-columns-from-lb2
parent M16, 8, 2
BSTART.VEC TNOT, U16; B.DIM LB0, 4; B.DIM LB1, 2; B.DIM LB2, 32; B.IOT t#1, mask=1111, last, ->u<128B>
B.SUBVIEW 0, zero, 1, 128B; BSTOP
.tile U#1 U16 ND 2x32 2x4 128 1111; .data U#1[1][3] 0xfff0
store 1, with=B.DIM LB2=a3
.gpr a5 2; store 1, with=B.DIM LB2=a5
.gpr a5 12; store 1, with=B.DIM LB2=a5; rejected
.gpr a5 64; store 1, with=B.DIM LB2=a5; rejected

.test local-view-of-a-row-broadcast-has-one-column
parent M16, 5, 2
BSTART.SFU TROWEXPAND, U16; B.DIM LB0, 4; B.DIM LB1, 2; B.DIM LB2, 8; B.IOT t#1, mask=1111, last, ->u<128B>
B.SUBVIEW 0, zero, 1, 128B; BSTOP
.data U#1[0] 4*4 / 9*4

.test local-view-may-hold-the-indices-of-a-gather
parent M16, 8, 1
BSTART.MGATHER U8; B.DIM LB0, 4; B.IOR [zero]; B.IOT t#1, mask=1111, last, ->u<128B>; B.SUBVIEW 0, zero, 1, 128B; BSTOP
.data U#1[0] 2 0 3 0

.test local-view-occupies-an-entry-of-its-parents-hand
.rept 14
filler t
.endr
parent M16, 8, 1; move 0, to=t<128B>; rejected TileAllocation
move 0
parent M16, 8, 1; move 0; rejected TileAllocation
move 2; rejected
.gpr a5 12; store 0, with=B.DIM LB2=a5; rejected TileAllocation

.test local-view-occupies-its-size-on-its-parents-pes
.rept 3
filler n, 64KB, 0001
.endr
filler n, 32KB, 0001
parent M16, 1024, 1, 32KB
move 0, mask=1000; rejected TileAllocation
.release N#1; filler n, 16KB, 0001
move 0, 16KB, u<16KB>, mask=1000
move 0, 16KB, u<16KB>, mask=0001; rejected TileAllocation

.test local-assemble-is-unsupported-ahead-of-size-and-role-checks
parent M16, 4, 1
BSTART.TLOAD U16; B.IOT mask=1111, last, ->t<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; rejected Unsupported
BSTART.TSTORE U16; B.IOT t#1, mask=1111, last; B.ASSEMBLE 1, 0, zero, 0, 256KB; .fault Unsupported
