# TPREFETCH, GMOV and B.HINT. Word n of memory holds n, up to 1023.

.map 0 0x1000 r
.mem 0 U32 0..1023

.macro prefetch type, columns, rows, width, with=B.IOR [a0 a1]
    BSTART.TPREFETCH \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width; \with; BSTOP
.endm
# PE n loads the words 4n and 4n + 1 into T#1.
.macro source type=U32, mask=1111, with=
    .gpr a2 0 16 32 48
    BSTART.TLOAD \type; \with; B.DIM LB0, 2; B.IOR [a2]; B.IOT mask=\mask, last, ->t<128B>; BSTOP
.endm
.macro move type=U32, mask=1111, size=128B, with=B.IOR [a0]
    BSTART.GMOV \type; \with; B.IOT t#1, mask=\mask, last, ->u<\size>; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test prefetch-stride-counts-elements
.gpr a1 1020; prefetch U32, 4, 2, 4
.gpr a1 1021; prefetch U32, 4, 2, 4; .fault DataPage 0x1000; .abort
.gpr a0 8; .gpr a1 0xffffffffffffffff; prefetch U32, 1, 3, 1
prefetch U32, 1, 4, 1; .fault DataPage 0xfffffffffffffffc

.test prefetch-defaults-to-one-element-base-zero-and-a-stride-of-lb2
BSTART.TPREFETCH U32; BSTOP
prefetch U32, 1, 2, 512, B.CATR aq
prefetch U32, 1, 3, 512, B.CATR aq; .fault DataPage 0x1000

.test prefetch-checks-all-four-pes-in-order
.gpr a0 0 0 0x1000 2; prefetch U32, 1, 1, 1; .fault DataPage 0x1000
.gpr pe2 a0 0; BSTOP; .fault DataAlignment 2
.gpr pe3 a0 0xffc; BSTOP
.map 0xfff 1 w; prefetch U32, 1, 1, 1; .fault DataPage 0xffc

.test prefetch-halves-the-element-number-of-a-four-bit-type
.gpr a0 0xffc; .gpr a1 5; prefetch U4X2, 3, 2, 4
prefetch U4X2, 4, 2, 4; .fault DataPage 0x1000; .abort
.gpr a1 0xffffffffffffffff; prefetch U4X2, 2, 2, 2; .fault DataPage 0x8000000000000ffb

.test prefetch-has-at-most-32768-lanes
prefetch U8, 256, 128, 256
.gpr a1 1; prefetch U8, 1, 32768, 1; .fault DataPage 0x1000; .abort
.gpr a1 0; prefetch U8, 3, 10923, 4; rejected
prefetch U8, 256, 256, 256; rejected

.test prefetch-rejects-operands-and-64-bit-types
prefetch U64, 1, 1, 1; rejected
prefetch U8, 3, 1, 3; rejected
prefetch U8, 0, 1, 1; rejected
prefetch U8, 1, 1, 1, B.DATR Max; rejected
prefetch U8, 1, 1, 1, B.IOR [a0 a1 a2]; rejected
BSTART.TPREFETCH U8; B.IOT mask=1111, last, ->t<128B>; BSTOP; rejected

.test gmov-copies-from-each-pes-peer
source; .gpr a0 3 1 0 0; move
.tile U#1 U32 ND 16x2 1x2 128 1111
.data pe0 U#1[0] 12 13; .data pe1 U#1[0] 4 5; .data pe2 pe3 U#1[0] 0 1
move mask=1000; .tile U#1 U32 ND 16x2 1x2 128 1000; .data U#1[0] 12 13
move with=B.CATR atomic; .data U#1[0] 0 1

.test gmov-copies-padding
.gpr a1 5 6 7 8; .gpr a0 1 2 3 0
BSTART.VEC TEXPANDS, U32; B.DATR Max; B.DIM LB0, 2; B.IOR [a1]; B.IOT mask=1111, last, ->t<128B>
move; .data pe3 U#1[0] 5 5; .pad U#1 0xffffffff

.test gmov-needs-its-source-and-a-legal-peer-on-all-four-pes
source mask=1110; move mask=1000; rejected
source; .gpr a0 0 0 0 4; move mask=1000; rejected
.gpr a0 0x100000000 0 0 0; move; rejected

.test gmov-source-has-the-blocks-type-layout-and-size
source; move S32; rejected
move size=256B; rejected
move with=B.DATR ND2DN; rejected
move with=B.DIM LB0=zero; rejected
source with=B.DATR ND2DN; move; rejected
move with=B.DATR ND2DN; .tile U#1 U32 DN 16x2 1x2 128 1111
source U64; move U64; rejected

.test hint-has-no-effect-and-a-block-has-at-most-one
B.HINT TEMP.none, 0; .fault BundleControl
BSTART.TLOAD U32; B.DIM LB0, 2; B.HINT BR.likely, TEMP.hot, 4095; B.IOT mask=1111, last, ->t<128B>
B.HINT TEMP.none, 0; .fault BundleControl
BSTOP; .data T#1[0] 0 1

.test hint-trace-commits-and-is-the-next-blocks-hint
BSTART.TLOAD U32; B.DIM LB0, 2; B.HINT TEMP.none, 0; B.IOT mask=1111, last, ->t<128B>
B.HINT TRACE.begin; .data T#1[0] 0 1
B.HINT TEMP.none, 0; .fault BundleControl
B.HINT TRACE.end; BSTOP
BSTOP; .fault BundleControl

.test hint-trace-opens-no-block-after-a-fault-or-a-trap
.gpr a0 2
BSTART.TLOAD U32; B.CATR trap; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>
B.HINT TRACE.end; .fault DataAlignment 2
.gpr a0 4; B.HINT TRACE.end; .fault BundlePostCommit
.data T#1[0] 1
BSTOP; .fault BundleControl

.test hint-closes-a-modifier-group
source
BSTART.TSTORE U32; B.IOT t#1, mask=1111, last; B.HINT TEMP.none, 0
B.SUBVIEW 0, zero, 0, 128B; .fault BundleControl; .abort
BSTART.TSTORE U32; B.IOT t#1, mask=1111, last; B.HINT TRACE.begin; .fault DataPage 0
B.SUBVIEW 0, zero, 0, 128B; .fault BundleControl
