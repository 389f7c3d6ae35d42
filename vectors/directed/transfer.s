# Local TLOAD, TSTORE and TMOV. Each of the first 256 bytes of memory holds its own address.

.map 0 0x1000 rw
.mem 0 U8 0..255

.macro shape columns, rows, width
    B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width
.endm
.macro load type, columns, rows, width, with=, mask=1111, size=128B
    BSTART.TLOAD \type; shape \columns, \rows, \width; \with; B.IOT mask=\mask, last, ->t<\size>; BSTOP
.endm
# The base is a2 and the stride a3.
.macro store type, mask=1000, with=
    BSTART.TSTORE \type; \with; B.IOR [a2, a3]; B.IOT t#1, mask=\mask, last; BSTOP
.endm

.test tload-accepts-all-25-types
.macro loads type, shape, first, second
    load \type, 2, 1, 2; .tile T#1 \type ND \shape 1x2 128 1111; .data T#1[0] \first \second; .release T#1
.endm
.macro loads64 type; loads \type, 8x2, 0x0706050403020100, 0x0f0e0d0c0b0a0908; .endm
.macro loads32 type; loads \type, 16x2, 0x03020100, 0x07060504; .endm
.macro loads16 type; loads \type, 32x2, 0x0100, 0x0302; .endm
.macro loads8 type; loads \type, 64x2, 0, 1; .endm
.macro loads4 type; loads \type, 128x2, 0xa, 0x5; .endm
loads64 FP64; loads64 S64; loads64 U64
loads32 FP32; loads32 TF32; loads32 HF32; loads32 S32; loads32 U32
loads16 FP16; loads16 BF16; loads16 S16; loads16 U16
loads8 HiF8; loads8 E4M3; loads8 E5M2; loads8 E3M2; loads8 E2M3; loads8 E8M0; loads8 S8; loads8 U8
.mem 0 0x5a
loads4 E2M1X2; loads4 E1M2X2; loads4 HiF4X2; loads4 S4X2; loads4 U4X2

.test tload-reserved-types-are-illegal
.macro reserved word; .insn \word; .fault IllegalInstruction; .endm
reserved 0x78011181; reserved 0xa8011181; reserved 0xb0011181; reserved 0xb8011181
reserved 0xe8011181; reserved 0xf0011181; reserved 0xf8011181
BSTOP; .fault BundleControl

.test tload-defaults-to-one-element-in-nd
.insn 0x00011181; B.IOT mask=1111, last, ->t<128B>; BSTOP      # DataType 0
.tile T#1 FP64 ND 16x1 1x1 128 1111; .data T#1[0] 0x0706050403020100; .pad T#1 x

.test tload-col-defaults-to-validcol
BSTART.TLOAD U8; B.DIM LB0, 4; B.DIM LB1, 2; B.IOT mask=1111, last, ->t<128B>; BSTOP
.tile T#1 U8 ND 32x4 2x4 128 1111; .data T#1[0] 0..3 / 4..7

.test tload-rows-follow-from-size-col-and-type
load U16, 3, 8, 8;            .tile T#1 U16 ND 8x8 8x3 128 1111
load U64, 3, 2, 16, size=1KB; .tile T#1 U64 ND 8x16 2x3 1024 1111
load S4X2, 3, 1, 256;         .tile T#1 S4X2 ND 1x256 1x3 128 1111

.test tload-omitted-ior-is-base-zero-and-dense-in-col
load U8, 3, 3, 16
.data T#1[0] 0..2 / 16..18 / 32..34; .pad T#1 x

.test tload-dense-stride-rounds-nibbles-up
load U4X2, 1, 3, 1
.data T#1[0] 0 / 1 / 2

.test tload-zero-selector-is-a-real-zero
.gpr a0 32
load U8, 2, 2, 2, B.IOR [a0 zero]; .data T#1[0] 32 33 / 32 33
load U8, 2, 2, 2, B.IOR [zero a0]; .data T#1[0] 0 1 / 32 33

.test tload-each-pe-has-its-own-base-and-stride
.gpr a0 1 50 100 200; .gpr a1 7 0 -10 1
load U8, 2, 3, 4, B.IOR [a0 a1]
.data pe0 T#1[0] 1 2 / 8 9 / 15 16
.data pe1 T#1[0] 50 51 / 50 51 / 50 51
.data pe2 T#1[0] 100 101 / 90 91 / 80 81
.data pe3 T#1[0] 200 201 / 201 202 / 202 203

.test tload-nibbles-restart-at-each-row
.gpr a0 0x21; .gpr a1 0x13
load U4X2, 3, 2, 4, B.IOR [a0 a1]
.data T#1[0] 1 2 2 x / 4 3 5 x

.test tload-address-wraps
.map 0xfffffffffffff000 0x1000 r; .mem 0xfffffffffffffffe U8 8 9; .gpr a0 -2
load U8, 4, 1, 4, B.IOR [a0]
.data T#1[0] 8 9 0 1

.test tload-zero-dimension-faults
.macro zero columns, rows, width; load U8, \columns, \rows, \width; .fault TileLegality; .abort; .endm
zero 0, 1, 4; zero 4, 0, 4; zero 4, 1, 0

.test tload-shape-must-fit
.macro misfit columns, rows, width; load U32, \columns, \rows, \width; .fault TileAllocation; .abort; .endm
misfit 5, 1, 4      # ValidCol > Col
misfit 3, 1, 3      # Col is no power of two
misfit 4, 9, 4      # ValidRow > Rows
misfit 1, 1, 64     # one row is too large
BSTART.TLOAD U32; B.DIM LB0, 3; B.IOT mask=1111, last, ->t<128B>; BSTOP; .fault TileAllocation

.test tload-record-example-overflows-its-size
.gpr a0 64
BSTART.TLOAD U8; B.DIM LB0, 64; B.DIM LB1, 8; B.DIM LB2, 64; B.IOR zero, a0
B.IOT mask=1111, <last>, ->T<1>; BSTOP; .fault TileAllocation; .abort
BSTART.TLOAD U8; B.DIM LB0, 64; B.DIM LB1, 8; B.DIM LB2, 64; B.IOR zero, a0
B.IOT mask=1111, <last>, ->T<3>; BSTOP
.data T#1[3] 192..255 / 0*64

.test tload-takes-one-terminating-destination
load U8, 1, 1, 1
.macro malformed; BSTOP; .fault BundleControl; .abort; .endm
BSTART.TLOAD U8; malformed
BSTART.TLOAD U8; B.IOT mask=1111, ->t<128B>; malformed
BSTART.TLOAD U8; B.IOT mask=1111, ->t<128B>; B.IOT mask=1111, last, ->u<128B>; malformed
BSTART.TLOAD U8; B.IOT t#1, mask=1111, last, ->u<128B>; malformed
BSTART.TLOAD U8; B.IOT t#1, mask=1111, last; malformed
BSTART.TLOAD U8; B.IOR [a0, a1, a2]; B.IOT mask=1111, last, ->u<128B>; malformed

.test tload-inapplicable-attributes-fault
.macro refuses attribute; load U8, 1, 1, 1, B.DATR \attribute; .fault TileLegality; .abort; .endm
refuses Max; refuses LT; refuses RTZ; refuses sat; refuses canonicalize

.test tload-zero-mask-reads-nothing
load U8, 1, 1, 1
.gpr a0 0x5001
load U32, 0, 900, 3, B.IOR [a0], mask=0000
.tile T#1 U8 ND 128x1 1x1 128 1111

.test tload-unselected-pes-are-not-checked
.gpr a0 4 8 0x5000 1
load U32, 1, 1, 1, B.IOR [a0], mask=1100
.data pe0 T#1[0] 0x07060504; .data pe1 T#1[0] 0x0b0a0908

.test tload-needs-read-permission
.map 0x20 1 w
load U8, 16, 4, 16; .fault DataPage 0x20; .abort
load U8, 15, 4, 16, B.IOR [zero zero]; .data T#1[3] 0..14

.test tload-padding-is-not-read
.map 3 13 none
load U8, 3, 2, 16; .data T#1[1] 16..18

.test tload-elements-must-be-aligned
.gpr a0 2; .gpr a1 6
load U32, 2, 2, 2, B.IOR [a0];      .fault DataAlignment 2; .abort
load U32, 2, 2, 2, B.IOR [zero a1]; .fault DataAlignment 6; .abort
load U32, 2, 1, 2, B.IOR [zero a1]; .data T#1[0] 0x03020100

.test tload-first-fault-is-by-pe-then-row-then-column
.gpr a0 0 0xff4 1 0x9000; .gpr a1 8
load U32, 2, 3, 2, B.IOR [a0 a1]; .fault DataPage 0x1000
.gpr pe1 a0 0; BSTOP; .fault DataAlignment 1
.gpr pe2 a0 0; BSTOP; .fault DataPage 0x9000

.test tload-schema-and-allocation-precede-memory
.gpr a0 0x5000
load U8, 0, 1, 1, B.IOR [a0]; .fault TileLegality; .abort
.rept 16; load U8, 1, 1, 1; .endr
load U8, 1, 1, 1, B.IOR [a0]; .fault TileAllocation
.release T#1; BSTOP; .fault DataPage 0x5000

.test tload-fault-publishes-nothing-and-restarts
load U8, 1, 1, 1
.gpr a0 0 4 8 0xffe
load U8, 4, 1, 4, B.IOR [a0]; .fault DataPage 0x1000
.tile T#1 U8 ND 128x1 1x1 128 1111
.map 0x1000 0x1000 r; .mem 0xffe U8 1..4; BSTOP
.data pe0 T#1[0] 0..3; .data pe3 T#1[0] 1..4; .tile T#2 U8 ND 128x1 1x1 128 1111

.test transfers-keep-block-order-and-carry-aq-rl
.macro ordered order, base
    .gpr a2 \base
    BSTART.TSTORE U8; B.CATR \order; B.IOR [a2]; B.IOT t#1, mask=1000, last
    BSTART.TLOAD U8; B.CATR \order; B.DIM LB0, 4; B.IOT mask=1111, last, ->t<128B>; BSTOP
.endm
load U8, 4, 1, 4
ordered aq, 1;   .data T#1[0] 0 0 1 2
ordered rl, 1;   .data T#1[0] 0 0 0 1
ordered aqrl, 3; .data T#1[0] 0 0 0 0; .stored 4 U8 0 0 1 7

.test tstore-each-pe-has-its-own-base-and-stride
.gpr a0 1 11 21 31; .gpr a1 2; .gpr a2 0x200 0x210 0x223 0x230; .gpr a3 2 3 -3 4
load U8, 2, 2, 4, B.IOR [a0 a1]; store U8, 1110
.stored 0x200 U8 1..4 0; .stored 0x210 U8 11 12 0 13 14; .stored 0x220 U8 23 24 0 21 22; .stored 0x230 U8 0*8

.test tstore-writes-the-source-whatever-the-block-says
load U8, 2, 2, 4
BSTART.TSTORE U16; shape 1, 1, 4; B.IOT t#1, mask=1000, last; BSTOP
.stored 0 U8 0..7 4 5 10

.test tstore-later-rows-overwrite-earlier-ones
.gpr a2 0x200; .gpr a3 1
load U8, 4, 3, 4; store U8
.stored 0x200 U8 0 4 8..11 0

.test tstore-keeps-the-other-nibble
.mem 0x200 U8 0xee*4; .gpr a0 0x21; .gpr a1 0x13; .gpr a2 0x200; .gpr a3 2
load U4X2, 3, 2, 4, B.IOR [a0 a1]; store U4X2
.stored 0x200 U8 0x21 0xe2 0x34 0xe5

.test tstore-page-fault-stores-nothing-and-restarts
.gpr a0 8; .gpr a1 4; .gpr a2 0x200 0x300 0x400 0x500; .gpr a3 16; .map 0x513 1 r
load U8, 4, 2, 4, B.IOR [a0 a1]; store U8, 1111; .fault DataPage 0x513
.stored 0x200 U8 0*20; .stored 0x500 U8 0*20
.map 0x513 1 w; BSTOP
.stored 0x200 U8 8..11 0*12 12..15; .stored 0x510 U8 12..15

.test tstore-alignment-fault-stores-nothing
.gpr a2 0x200; .gpr a3 5
load U16, 2, 2, 2; store U16; .fault DataAlignment 0x205
.stored 0x200 U8 0*10

.test tstore-first-fault-is-by-pe-then-row-then-column
.gpr a2 0x200 0x1002 0x301 0x400; .gpr a3 -16
load U16, 2, 2, 2; store U16, 1111; .fault DataPage 0x1002
.gpr pe1 a2 0xffe; BSTOP; .fault DataPage 0x1000
.gpr pe1 a2 0x500; BSTOP; .fault DataAlignment 0x301
.gpr pe2 a2 0x5001; BSTOP; .fault DataAlignment 0x5001
.stored 0x1f0 U8 0*20

.test tmov-takes-its-shape-and-type-from-the-source
.gpr a0 0 8 16 24
load U8, 3, 2, 4, B.IOR [a0]
BSTART.TMOV DTYPE_NONE; B.DIM LB1, 0; B.IOT t#1, mask=1100, last, ->u<128B>; BSTOP
.tile U#1 U8 ND 32x4 2x3 128 1100; .data pe1 U#1[0] 8..10 / 8..10
