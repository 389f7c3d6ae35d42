# Rules on the operands of single TEPL operations: each violated at its boundary, and then satisfied.

.map 0 0x1000 rw

.macro load to, type, columns, rows, values
    .mem 0 \type \values
    BSTART.TLOAD \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.IOT mask=1111, last, ->\to<128B>; BSTOP
.endm
.macro commit sources=, size=128B
    B.IOT \sources, mask=1111, last, ->n<\size>; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test reduction-takes-no-scalar-binding
load t, U8, 2, 1, 3 4
BSTART.SFU TROWSUM, U8; B.DIM LB0, 2; B.IOR [zero]; commit t#1; rejected
BSTART.SFU TROWSUM, U8; B.DIM LB0, 2; commit t#1; .data N#1[0] 7

.test tcvt-canonicalizes-only-matrix-sources
load t, U8, 1, 1, 200
BSTART.VEC TCVT, U8; B.DATR S8, Null, canonicalize; B.DIM LB0, 1; commit t#1; rejected
BSTART.VEC TCVT, U8; B.DATR S8, Null, sat; B.DIM LB0, 1; commit t#1; .data N#1[0] 127

.test broadcast-is-one-column-or-one-row
load t, U8, 2, 1, 3 4
BSTART.SFU TROWEXPAND, U8; B.DIM LB0, 2; commit t#1; rejected
BSTART.SFU TCOLEXPAND, U8; B.DIM LB0, 4; commit t#1; rejected
BSTART.SFU TCOLEXPAND, U8; B.DIM LB0, 2; B.DIM LB1, 2; commit t#1; .data N#1[0] 3 4 / 3 4

.test tci-makes-one-row-in-either-direction
.gpr a0 1; .gpr a1 1 1 2 1
BSTART.SFU TCI, S16; B.DIM LB0, 4; B.DIM LB1, 2; commit; rejected
BSTART.SFU TCI, S16; B.DIM LB0, 4; B.IOR [a0, a1]; commit; .fault TileLegality
.gpr pe2 a1 0; BSTOP
.data pe0 N#1[0] S16 1 0 -1 -2; .data pe2 N#1[0] 1..4

.test ttri-diagonal-is-within-65535
BSTART.SFU TTRI, U16; B.DIM LB0, 2; B.IOR [a0]
.gpr a0 65536; commit; .fault TileLegality
.gpr a0 -65536; BSTOP; .fault TileLegality
.gpr a0 65535 0 -1 -65535; BSTOP
.data pe0 N#1[0] 1 1; .data pe1 N#1[0] 1 0; .data pe2 pe3 N#1[0] 0 0

.test tsort-groups-are-at-most-64-wide
load t, FP32, 2, 1, 2 1
BSTART.SFU TSORT, FP32; B.DIM LB0, 65; B.IOT t#1, mask=1111, ->m<128B>; commit; rejected
BSTART.SFU TSORT, FP32; B.DIM LB0, 64; B.IOT t#1, mask=1111, ->m<128B>; commit; .data M#1[0] FP32 1 2

.test tmrgsort-takes-two-sorted-rows
load t, FP32, 2, 1, 1 4
load u, FP32, 2, 2, 1..4; BSTART.SFU TMRGSORT, FP32; commit t#1 u#1; rejected
load u, FP32, 2, 1, 3 2;  BSTART.SFU TMRGSORT, FP32; commit t#1 u#1; rejected
load u, FP32, 2, 1, 2 3;  BSTART.SFU TMRGSORT, FP32; commit t#1 u#1; .data N#1[0] FP32 1..4

.test tmrgsort-takes-at-most-32768-elements
# A legal pair of sources reaches the check of the destination, which is too small.
BSTART.VEC TEXPANDS, FP16; B.DIM LB0, 16384; B.IOT mask=1000, last, ->t<32KB>
BSTART.VEC TEXPANDS, FP16; B.DIM LB0, 16385; B.DIM LB2, 32768; B.IOT mask=1000, last, ->u<64KB>
BSTART.SFU TMRGSORT, FP16; B.IOT t#1, u#1, mask=1000, last, ->n<128B>; BSTOP; rejected
BSTART.SFU TMRGSORT, FP16; B.IOT t#1, t#1, mask=1000, last, ->n<128B>; BSTOP; .fault TileAllocation

.test thistogram-byte-and-filter-must-fit
load u, U8, 1, 1, 0
load t, U16, 1, 2, 0x0100 0x0200
BSTART.SFU THISTOGRAM, U16; B.DATR U32, byte2; commit t#1 u#1, 2KB; rejected
BSTART.SFU THISTOGRAM, U16; B.DATR U32, byte0; commit t#1 u#1, 2KB; rejected
BSTART.SFU THISTOGRAM, U16; B.DATR U32, byte1; commit t#1 u#1, 2KB
.data N#1[0] 0 1*255 / 0 0 1*254

.test textract-stays-in-the-valid-region
load t, U8, 4, 4, 0..15
BSTART.SFU TEXTRACT, U8; B.DIM LB0, 3; B.DIM LB1, 2; commit t#1; rejected
BSTART.SFU TEXTRACT, U8; B.DIM LB0, 2; B.DIM LB1, 2; commit t#1; .data N#1[0] 10 11 / 14 15

.test tscatter-writes-no-element-twice
load t, U32, 1, 2, 5 6
load u, U32, 1, 2, 1 1; BSTART.SFU TSCATTER, U32; commit t#1 u#1; rejected
load u, U32, 1, 2, 1 0; BSTART.SFU TSCATTER, U32; commit t#1 u#1; .data N#1[0] 6 / 5

.test tdequant-scale-and-zero-point-must-be-legal
load t, S8, 1, 1, 3
BSTART.SFU TDEQUANT, S8; B.DATR FP32; B.DIM LB0, 1; B.IOR [a0, a1]
.gpr a0 FP32 0; commit t#1, 512B; .fault TileLegality
.gpr a0 FP32 inf; BSTOP; .fault TileLegality
.gpr a0 FP32 0.5; .gpr a1 0xff; BSTOP; .fault TileLegality      # not sign-extended
.gpr a1 -1; BSTOP; .data N#1[0] FP32 2
