# TPERMUTE, TSHUF, TPACK and TUNPACK. The control word is in a0.

.map 0 0x1000 rw

# A CUBE tile. Memory holds `values` as elements of the type `as`.
.macro cube to, layout, type, columns, rows, values, as=U32, size=128B
    .mem 0 \as \values
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE, Zero; B.DIM LB0, \columns; B.DIM LB1, \rows
    B.IOT mask=1111, last, ->\to<\size>; BSTOP
.endm
.macro bytes to, layout, columns, rows, values, size=128B
    cube \to, \layout, U8, \columns, \rows, \values, U8, \size
.endm
# N#1 from T#1 and U#1, by the indices in M#1.
.macro permute type=U8, size=128B, with=, indices=m#1
    BSTART.SFU TPERMUTE, \type; \with; B.IOT t#1, u#1, mask=1111; B.IOT \indices, mask=1111, last, ->n<\size>
    BSTOP
.endm
.macro apply operation, control, sources=t#1 u#1, type=U32, size=128B, with=
    .gpr a0 \control
    BSTART.SFU \operation, \type; \with; B.IOR [a0]; B.IOT \sources, mask=1111, last, ->n<\size>; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm
.macro malformed
    .fault BundleControl; .abort
.endm

.test tpermute-m32-picks-within-four-bytes
bytes t, ND2M32, 8, 2, 0..15, 256B; bytes u, ND2M32, 8, 2, 100..115, 256B
bytes m, ND2M32, 8, 2, 3 2 1 0 4 5 6 7  0 4 1 5 7 7 2 0, 256B
permute size=256B
.tile N#1 U8 M32 32x8 2x8 256 1111; .pad N#1 x
.data N#1[0] 3 2 1 0 104 105 106 107 / 8 108 9 109 115 115 14 12

.test tpermute-m16-picks-within-eight-bytes
bytes t, ND2M16, 16, 1, 0..15, 256B; bytes u, ND2M16, 16, 1, 100..115, 256B
bytes m, ND2M16, 16, 1, 7 6 5 4 8 9 15 0  0 8 7 15 3 3 12 1, 256B
permute size=256B
.tile N#1 U8 M16 16x16 1x16 256 1111; .data N#1[0] 7 6 5 4 100 101 107 0  8 108 15 115 11 11 112 9

.test tpermute-moves-bytes-of-wider-elements
cube t, ND2M32, U32, 1, 2, 0x44332211 0x88776655; cube u, ND2M32, U32, 1, 2, 0xddccbbaa 0x1122eeff
bytes m, ND2M32, 4, 2, 3 2 1 0  4 5 0 1
permute U32; .data N#1[0] 0x11223344 / 0x6655eeff
cube t, ND2M16, FP16, 3, 1, 0x2211 0x4433 0x6655, U16; cube u, ND2M16, FP16, 3, 1, 0xbbaa 0x7c01 0xffee, U16
bytes m, ND2M16, 6, 1, 10 11 5 0 13 2
permute FP16; .tile N#1 FP16 M16 16x4 1x3 128 1111; .data N#1[0] 0x7c01 0x1166 0x33ff; .flags none

.test tpermute-moves-nibbles-in-pairs
cube t, ND2M16, U4X2, 16, 1, 0x76543210 0xfedcba98; cube u, ND2M16, U4X2, 16, 1, 0x55555555 0xaaaaaaaa
bytes m, ND2M16, 8, 1, 7 6 5 4 3 2 8 15
permute U4X2; .data N#1[0] 14 15 12 13 10 11 8 9 6 7 4 5 5 5 10 10

.test tpermute-fills-all-32-rows
bytes t, ND2M32, 4, 32, 0..127; bytes u, ND2M32, 4, 32, 128..255
cube m, ND2M32, U8, 4, 32, 0x07000403*32
permute with=B.DIM LB0 77       # the dimensions are ignored
.data N#1[0] 3 128 0 131; .data N#1[16] 67 192 64 195; .data N#1[31] 127 252 124 255

.test tpermute-index-must-be-below-two-groups
bytes t, ND2M32, 4, 1, 0..3; bytes u, ND2M32, 4, 1, 4..7; bytes m, ND2M32, 4, 1, 0 0 0 8
permute; rejected
bytes t, ND2M16, 8, 1, 0..7; bytes u, ND2M16, 8, 1, 0..7; bytes m, ND2M16, 8, 1, 16 0*7
permute; rejected

.test tpermute-byte-must-be-valid
bytes t, ND2M32, 6, 1, 0..5, 256B; bytes u, ND2M32, 6, 1, 10..15, 256B
bytes m, ND2M32, 6, 1, 0 0 0 0 2 0, 256B; permute size=256B; rejected
bytes m, ND2M32, 6, 1, 0 0 0 0 0 6, 256B; permute size=256B; rejected
bytes m, ND2M32, 6, 1, 2 6 3 7 5 1, 256B; permute size=256B; .data N#1[0] 2 12 3 13 15 5

.test tpermute-bad-index-on-one-pe-faults-the-block
bytes t, ND2M32, 1, 1, 5; bytes u, ND2M32, 1, 1, 6
.mem 0 U8 0 4 0 9; .gpr a1 0 1 2 3
BSTART.TLOAD U8; B.DATR ND2M32; B.DIM LB0, 1; B.DIM LB1, 1; B.IOR [a1]; B.IOT mask=1111, last, ->m<128B>
permute; rejected
BSTART.SFU TPERMUTE, U8; B.IOT t#1, u#1, mask=1110; B.IOT m#1, mask=1110, last, ->n<128B>; BSTOP
.data pe0 pe2 N#1[0] 5; .data pe1 N#1[0] 6

.test tpermute-operands-must-agree
bytes t, ND2M32, 4, 1, 0..3; bytes u, ND2M32, 4, 1, 0..3
cube m, ND2M32, S8, 4, 1, 0; permute; rejected
bytes m, ND2M32, 3, 1, 0*3; permute; rejected
bytes m, ND2M32, 4, 2, 0*8; permute; rejected
bytes m, ND2M16, 4, 1, 0*4; permute; rejected
bytes m, ND2M32, 4, 1, 0*4
cube u, ND2M32, S8, 4, 1, 0; permute; rejected
bytes u, ND2M32, 4, 2, 0*8; permute; rejected

.test tpermute-refuses-n8-and-nd
bytes t, ND2N8, 4, 1, 0*4; bytes u, ND2N8, 4, 1, 0*4; bytes m, ND2N8, 4, 1, 0*4; permute; rejected
bytes t, NORM, 4, 1, 0*4; bytes u, NORM, 4, 1, 0*4; bytes m, NORM, 4, 1, 0*4; permute; rejected

.test tpermute-arrangement
bytes t, ND2M32, 4, 1, 0..3; bytes u, ND2M32, 4, 1, 0..3; bytes m, ND2M32, 4, 1, 0..3
permute with=B.IOR [zero]; malformed
permute indices=t#1; malformed
permute indices=u#1; malformed
BSTART.SFU TPERMUTE, U8; B.IOT t#1, mask=1111; B.IOT u#1, m#1, mask=1111, last, ->n<128B>; BSTOP; malformed
BSTART.SFU TPERMUTE, U8; B.IOT t#1, t#1, mask=1111; B.IOT m#1, mask=1111, last, ->n<128B>; BSTOP
.data N#1[0] 0..3

.test tpermute-destination-must-hold-the-cells
bytes t, ND2M32, 8, 1, 0..7, 256B; bytes u, ND2M32, 8, 1, 0..7, 256B; bytes m, ND2M32, 8, 1, 0*8, 256B
permute; .fault TileAllocation; .abort
permute size=1KB; .tile N#1 U8 M32 32x8 1x8 1024 1111

# TSHUF's control word is 0xBBKKMM: boundary, k and mode.

.test tshuf-takes-from-an-earlier-row
cube t, ND2M32, U32, 1, 8, 10..17; cube u, ND2M32, U32, 1, 8, 1*8
apply TSHUF, 0x000100; .data N#1[0] 10 / 10 / 11 / 12 / 14 / 14 / 15 / 16
apply TSHUF, 0x010100; .data N#1[0] 0 / 10 / 11 / 12 / 0 / 14 / 15 / 16
.tile N#1 U32 M32 32x1 8x1 128 1111; .pad N#1 x

.test tshuf-takes-from-a-later-row
cube t, ND2M32, U32, 1, 8, 10..17; cube u, ND2M32, U32, 1, 8, 2*8
apply TSHUF, 0x000101; .data N#1[0] 12 / 13 / 12 / 13 / 16 / 17 / 16 / 17
apply TSHUF, 0x010201; .data N#1[0] 12 / 13 / 14 / 15 / 16 / 17 / 0 / 0

.test tshuf-butterfly
cube t, ND2M32, U32, 1, 8, 10..17; cube u, ND2M32, U32, 1, 8, 1 1 3 3 2 2 4 4
apply TSHUF, 0x000102; .data N#1[0] 11 / 10 / 11 / 10 / 16 / 17 / 16 / 17
apply TSHUF, 0x010102; .data N#1[0] 11 / 10 / 11 / 10 / 16 / 17 / 0 / 0

.test tshuf-index-wraps-in-the-segment
cube t, ND2M32, U32, 1, 8, 10..17; cube u, ND2M32, U32, 1, 8, 6 6 0 31 6 5 4 3
apply TSHUF, 0x010103; .data N#1[0] 12 / 12 / 10 / 13 / 16 / 15 / 14 / 17

.test tshuf-uses-five-bits-of-each-control-element
cube t, ND2M32, U32, 1, 2, 10 11; cube u, ND2M32, U32, 1, 2, 33 0xffffffe1
apply TSHUF, 0x010002; .data N#1[0] 11 / 10

.test tshuf-stops-at-the-valid-rows
cube t, ND2M32, U32, 1, 3, 10..12; cube u, ND2M32, U32, 1, 3, 1*3
apply TSHUF, 0x000101; .data N#1[0] 11 / 12 / 12
apply TSHUF, 0x010101; .data N#1[0] 11 / 12 / 0

.test tshuf-each-word-has-its-own-control
cube t, ND2M16, U32, 3, 2, 10..15, size=256B; cube u, ND2M16, U32, 3, 2, 1 0 1 0 1 1, size=256B
apply TSHUF, 0x000002, size=256B; .data N#1[0] 13 11 15 / 13 11 12

.test tshuf-moves-words-of-narrow-elements
bytes t, ND2M32, 6, 2, 1..12, 256B; cube u, ND2M32, U32, 2, 2, 1 0 0 1, size=256B
apply TSHUF, 0x000002, type=U8, size=256B
.tile N#1 U8 M32 32x8 2x6 256 1111; .data N#1[0] 7..10 5 6 x x / 7..10 5 6 x x

.test tshuf-longest-segments
cube t, ND2M32, U32, 1, 32, 100..131; cube u, ND2M32, U32, 1, 32, 31*32
apply TSHUF, 0x000402; .data N#1[0] 131 / 130; .data N#1[15] 116 / 115; .data N#1[31] 100
cube t, ND2M16, U32, 1, 16, 100..115; cube u, ND2M16, U32, 1, 16, 15*16
apply TSHUF, 0x000302; .data N#1[0] 115; .data N#1[15] 100
apply TSHUF, 0x000402; rejected

.test tshuf-each-pe-has-its-own-control-word
cube t, ND2M32, U32, 1, 2, 10 11; cube u, ND2M32, U32, 1, 2, 1 1
apply TSHUF, 0x010000 0x010001 0x010002 0x010003
.data pe0 N#1[0] 0 / 10; .data pe1 N#1[0] 11 / 0; .data pe2 N#1[0] 11 / 10; .data pe3 N#1[0] 11 / 11

.test tshuf-control-word-must-be-legal
cube t, ND2M32, U32, 1, 2, 10 11; cube u, ND2M32, U32, 1, 2, 1 1
apply TSHUF, 0x000004; rejected
apply TSHUF, 0x000500; rejected
apply TSHUF, 0x020000; rejected
apply TSHUF, 0x100000000; rejected
apply TSHUF, 0 0 0 4; rejected

.test tshuf-control-tile-must-fit-the-source
cube t, ND2M16, U32, 1, 2, 10 11
cube u, ND2M16, S32, 1, 2, 1 1; apply TSHUF, 0; rejected
cube u, ND2M16, U32, 2, 2, 1*4; apply TSHUF, 0; rejected
cube u, ND2M16, U32, 1, 3, 1*3; apply TSHUF, 0; rejected
cube u, ND2M32, U32, 1, 2, 1 1; apply TSHUF, 0; rejected

.test tshuf-arrangement
cube t, ND2M32, U32, 1, 1, 10; cube u, ND2M32, U32, 1, 1, 0
apply TSHUF, 0, t#1; malformed
BSTART.SFU TSHUF, U32; B.IOT t#1, u#1, mask=1111, last, ->n<128B>; BSTOP; malformed
BSTART.SFU TSHUF, U32; B.IOR [a0, a1]; B.IOT t#1, u#1, mask=1111, last, ->n<128B>; BSTOP; malformed

# TPACK's control word is 0xNNMM, and TUNPACK's 0xNNOO.

.test tpack-every-split
cube t, ND2M32, U32, 1, 1, 0x44332211; cube u, ND2M32, U32, 1, 1, 0xddccbbaa
apply TPACK, 0x0101; .data N#1[0] 0x0000aa11
apply TPACK, 0x0201; .data N#1[0] 0x00bbaa11
apply TPACK, 0x0301; .data N#1[0] 0xccbbaa11
apply TPACK, 0x0102; .data N#1[0] 0x00aa2211
apply TPACK, 0x0202; .data N#1[0] 0xbbaa2211
apply TPACK, 0x0103; .data N#1[0] 0xaa332211

.test tpack-takes-the-first-sources-shape
cube t, ND2M16, U32, 3, 2, 1..6, size=256B; cube u, ND2M16, U32, 3, 2, 0x11..0x16, size=256B
apply TPACK, 0x0101; .fault TileAllocation; .abort
apply TPACK, 0x0101 0x0102 0x0103 0x0101, size=512B, with=B.DIM LB1 9
.tile N#1 U32 M16 16x4 2x3 512 1111; .pad N#1 x
.data pe0 pe3 N#1[0] 0x1101 0x1202 0x1303 / 0x1404 0x1505 0x1606
.data pe1 N#1[1] 0x140004; .data pe2 N#1[1] 0x14000004

.test tpack-control-word-must-be-legal
cube t, ND2M32, U32, 1, 1, 1; cube u, ND2M32, U32, 1, 1, 2
apply TPACK, 0x0100; rejected
apply TPACK, 0x0001; rejected
apply TPACK, 0x0004; rejected
apply TPACK, 0x0302; rejected
apply TPACK, 0x100000101; rejected

.test tpack-sources-are-u32-and-alike
cube t, ND2M32, U32, 1, 1, 1
cube u, ND2M32, S32, 1, 1, 2; apply TPACK, 0x0101; rejected
cube u, ND2M16, U32, 1, 1, 2; apply TPACK, 0x0101; rejected
cube u, ND2M32, U32, 1, 2, 2 3; apply TPACK, 0x0101; rejected
cube t, ND2M32, FP32, 1, 1, 1; apply TPACK, 0x0101, t#1 t#1, FP32; rejected
cube t, NORM, U32, 1, 1, 1; apply TPACK, 0x0101, t#1 t#1; rejected
apply TPACK, 0x0101, u#1; malformed

.test tunpack-every-field
cube t, ND2M16, U32, 1, 1, 0xc4b3a291
.macro field control, value; apply TUNPACK, \control, t#1; .data N#1[0] \value; .endm
field 0x0100, 0x91; field 0x0200, 0xa291; field 0x0300, 0xb3a291; field 0x0400, 0xc4b3a291
field 0x0101, 0xa2; field 0x0201, 0xb3a2; field 0x0301, 0xc4b3a2
field 0x0102, 0xb3; field 0x0202, 0xc4b3
field 0x0103, 0xc4

.test tunpack-control-word-and-source-must-be-legal
cube t, ND2M32, U32, 1, 1, 1
apply TUNPACK, 0x0000, t#1; rejected
apply TUNPACK, 0x0104, t#1; rejected
apply TUNPACK, 0x0203, t#1; rejected
apply TUNPACK, 0x0500, t#1; rejected
apply TUNPACK, 0x8000000000000100, t#1; rejected
apply TUNPACK, 0x0100, t#1 t#1; malformed
cube t, ND2N8, U32, 1, 1, 1; apply TUNPACK, 0x0100, t#1; rejected
cube t, ND2M32, U16, 1, 1, 1; apply TUNPACK, 0x0100, t#1, U16; rejected

.test tpermute-m32-over-32-rows
bytes t, ND2M32, 4, 33, 0..131, 256B; bytes u, ND2M32, 4, 33, 100..231, 256B
bytes m, ND2M32, 4, 33, 7*128 3 4 0 5, 256B
permute size=256B
.tile N#1 U8 M32 64x4 33x4 256 1111; .data N#1[31] 227*4 / 131 228 128 229

.test tshuf-m32-segments-restart-in-each-32-row-block
cube t, ND2M32, U32, 1, 40, 0..39, size=256B; cube u, ND2M32, U32, 1, 40, 1*40, size=256B
apply TSHUF, 0x010401, size=256B     # from position p + 1 of 32, or else zero
.data N#1[30] 31 / 0 / 33; .data N#1[38] 39 / 0

.test tpack-and-tunpack-m32-over-32-rows
cube t, ND2M32, U32, 2, 33, 0..65, size=512B; cube u, ND2M32, U32, 2, 33, 100..165, size=512B
apply TPACK, 0x0101, size=256B; .fault TileAllocation; .abort
apply TPACK, 0x0101, size=512B; .tile N#1 U32 M32 64x2 33x2 512 1111; .data N#1[31] 0xa23e 0xa33f / 0xa440 0xa541
apply TUNPACK, 0x0101, n#1, size=512B; .data N#1[31] 162 163 / 164 165
