# B.SUBVIEW: reading part of a Shared tile. Word n of memory holds n, up to 511.

.map 0 0x2000 rw
.mem 0 U32 0..511

# S0 holds 128 words: 16 rows of 8 by default.
.macro parent columns=8, rows=16, width=8
    BSTART.TLOAD U32; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width; B.IOS mask=1000, ->S0<512B>
.endm
# Each view starts at a4 plus `cell`. A store goes to a2 with the stride a3.
.gpr a2 0x1000 0x1200 0x1400 0x1600; .gpr a3 32
.macro store cell, size=128B, mask=1000, type=U32, with=
    BSTART.TSTORE \type; \with; B.IOR [a2, a3]; B.IOS S0, mask=\mask; B.SUBVIEW 0, a4, \cell, \size; BSTOP
.endm
.macro move cell, columns, rows, width, size=128B, to=t<128B>, type=U32
    BSTART.TMOV \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width
    B.IOS S0, mask=1111; B.SUBVIEW 0, a4, \cell, \size; B.IOT mask=1111, last, ->\to; BSTOP
.endm
# Element (row, column) of these parents holds row * columns + column.
.macro parent_in layout, columns, rows, size, width
    BSTART.TLOAD U32; B.DATR \layout; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width
    B.IOS mask=1000, ->S0<\size>; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test subview-of-whole-rows
parent; store 1, 256B
.stored 0x1000 U32 32..95 0

.test subview-of-the-whole-parent
parent; store 0, 512B
.stored 0x1000 U32 0..127

.test subview-within-one-row
parent 64, 2, 64; store 3
.stored 0x1000 U32 96..127 0

.test subview-each-pe-has-its-own-offset
parent; .gpr a4 2 0 -1 1; store 1, mask=1111
.stored 0x1000 U32 96..127; .stored 0x1200 U32 32..63; .stored 0x1400 U32 0..31; .stored 0x1600 U32 64..95

.test subview-offset-is-read-at-commit
parent
BSTART.TSTORE U32; B.IOR [a2, a3]; B.IOS S0, mask=0100; B.SUBVIEW 0, a4, 0, 128B
.gpr a4 9 2 9 9; BSTOP
.stored 0x1200 U32 64..95

.test subview-is-clipped-to-the-valid-rows-and-columns
parent 5, 6; store 1
.stored 0x1000 U32 32..36 0*3 40..44 0*19

.test subview-within-a-row-is-clipped-to-the-valid-columns
parent 40, 2, 64; store 3
.stored 0x1000 U32 96..103 0*24

.test subview-across-rows-starts-at-column-zero
parent 64, 2, 64; store 1, 256B; rejected
store 2, 256B; .stored 0x1000 U32 64..127

.test subview-must-lie-in-the-parent
parent; store 4; rejected
store 3, 256B; rejected
store 0, 1KB; rejected
.gpr a4 0 0 0 4; store 0, mask=1111; rejected
.stored 0x1000 U32 0*32
.gpr a4 0x100000000; store 0; rejected

.test subview-store-ignores-the-blocks-type-and-dimensions
parent; store 2, type=U8, with=B.DIM LB0 3
.stored 0x1000 U32 64..95

.test subview-store-fault-stores-nothing
parent; .gpr pe1 a2 0x1fe0; store 1, mask=1100; .fault DataPage 0x2000
.stored 0x1000 U32 0*32

.test subview-tmov-gives-each-pe-its-view
parent; .gpr a4 3 2 1 0; move 0, 8, 4, 8
.tile T#1 U32 ND 4x8 4x8 128 1111
.data pe0 T#1[3] 120..127; .data pe1 T#1[0] 64..71; .data pe2 T#1[1] 40..47; .data pe3 T#1[2] 16..23

.test subview-tmov-of-part-of-a-row
parent 64, 2, 64; move 1, 32, 1, 32
.tile T#1 U32 ND 1x32 1x32 128 1111; .data T#1[0] 32..63

.test subview-tmov-descriptor-must-match-exactly
parent 5, 6
move 1, 5, 2, 8, to=t<256B>; rejected
move 1, 5, 4, 8; rejected
move 1, 4, 2, 8; rejected
move 1, 5, 2, 16; rejected
move 1, 5, 2, 8, type=S32; rejected
move 1, 5, 2, 8; .data T#1[0] 32..36 / 40..44; .pad T#1 x
.gpr a4 1 1 1 0; move 0, 5, 2, 8; rejected       # PE3's view has four valid rows

.test subview-needs-a-source-of-its-binder
.macro misplaced source; B.SUBVIEW \source, zero, 0, 128B; .fault BundleControl; .abort; .endm
BSTART.TSTORE U32; misplaced 0
BSTART.TSTORE U32; B.IOS S0, mask=1000; misplaced 1
BSTART.TSTORE U32; B.IOS S0, mask=1000; B.SUBVIEW 0, zero, 0, 128B; misplaced 0
BSTART.TSTORE U32; B.IOS S0, mask=1000; B.IOR [a2]; misplaced 0
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; misplaced 0

.test subview-reserved-size-codes-are-illegal
BSTART.TSTORE U32; B.IOS S0, mask=1000
.insn 0x00000053; .fault IllegalInstruction     # 0
.insn 0x000006d3; .fault IllegalInstruction     # 13

.test subview-in-dn-indexes-its-cells-as-stored
parent_in ND2DN, 8, 16, 512B, 8     # cell 1 holds columns 2 and 3
store 1; .stored 0x1000 U32 2 34 66 98 3 35 67 99  10 42 74 106 11 43 75 107
BSTART.TMOV U32; B.DATR ND2DN; B.DIM LB1, 4; B.IOS S0, mask=1111; B.SUBVIEW 0, zero, 1, 128B
B.IOT mask=1111, last, ->t<128B>; BSTOP
.tile T#1 U32 DN 4x8 4x8 128 1111; .data T#1[3] 26 58 90 122 27 59 91 123

.test subview-in-dn-may-land-on-undefined-padding
parent_in ND2DN, 4, 16, 512B, 8     # cells 2 and 3 hold columns 4 to 7
store 1; .stored 0x1000 U32 2 34 66 98 0
store 2; rejected

.test subview-in-zn-and-nz-indexes-its-cells-as-stored
.macro fractal_store cell; .gpr a2 0x1000; .gpr a3 64; store \cell, 1KB; .endm
parent_in ND2ZN, 16, 32, 2KB, 16; fractal_store 8; .stored 0x1000 U32 256..511; .reset
parent_in ND2NZ, 16, 32, 2KB, 16; fractal_store 8; .stored 0x1000 U32 8..15 264..271 24..31 280..287
fractal_store 1; .stored 0x1000 U32 64..71 320..327      # the offset is not a whole fractal

.test subview-of-part-of-a-fractal-faults
parent_in ND2NZ, 16, 16, 2KB, 16
store 0, 512B; rejected
store 12, 512B; rejected     # it has no valid element
BSTART.TMOV U32; B.DATR ND2NZ; B.DIM LB1, 8; B.IOS S0, mask=1111; B.SUBVIEW 0, zero, 0, 512B
B.IOT mask=1111, last, ->t<512B>; BSTOP; rejected
