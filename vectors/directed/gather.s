# The gathers and scatters. The word at 0x1000 + 4n holds n, up to 1023, and a0 is 0x1000.

.map 0 0x2000 rw
.mem 0x1000 U32 0..1023
.gpr a0 0x1000

.macro shape columns, rows, width
    B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width
.endm
# Loads `values`, which are rows of `width`, into T#1.
.macro tile type, values, columns=4, rows=1, width=4, size=128B, with=, mask=1111
    .mem 0 \type \values
    BSTART.TLOAD \type; \with; shape \columns, \rows, \width; B.IOT mask=\mask, last, ->t<\size>; BSTOP
.endm
# Makes U#1 a predicate of four lanes, and frees the tile that it came from.
.macro predicate bits
    tile U8, \bits
    BSTART.VEC TCMPS, U8; B.DATR NE; B.DIM LB0, 4; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
    .release T#1
.endm
.macro open operation, type=U32, columns=4, rows=1, width=4, with=
    BSTART.\operation \type; \with; shape \columns, \rows, \width; B.IOR [a0]
.endm
.macro gather type=U32, with=, columns=4, rows=1, width=4, size=128B, mask=1111
    open MGATHER, \type, \columns, \rows, \width, \with; B.IOT t#1, mask=\mask, last, ->m<\size>; BSTOP
.endm
.macro masked_gather with=
    open MGATHER.MASK, with=\with; B.IOT t#1, u#1, mask=1111, last, ->m<128B>; BSTOP
.endm
# The data is T#2, and the indices are T#1.
.macro scatter type=U32, with=, mask=1000, width=4
    open MSCATTER, \type, 4, 1, \width, \with; B.IOT t#2, t#1, mask=\mask, last; BSTOP
.endm
.macro masked_scatter
    open MSCATTER.MASK; B.IOT t#2, t#1, mask=1000; B.IOT u#1, mask=1000, last; BSTOP
.endm
# The indices are T#3, the expected values T#2, and the replacements T#1.
.macro swap type=U32, mask=1000
    open MGATHER.CAS, \type; B.IOT t#3, t#2, mask=\mask; B.IOT t#1, mask=\mask, last, ->m<128B>; BSTOP
.endm
.macro rejected fault=TileLegality
    .fault \fault; .abort
.endm

.test gather-indices-count-bytes-from-each-pes-base
.gpr a0 0x1000 0x1004 0x1100 0x1ff0
tile U16, 12 0 8 8; gather
.tile M#1 U32 ND 8x4 1x4 128 1111
.data pe0 M#1[0] 3 0 2 2; .data pe1 M#1[0] 4 1 3 3; .data pe2 M#1[0] 67 64 66 66; .data pe3 M#1[0] 1023 1020 1022 1022

.test gather-extends-each-index-as-its-type-says
.gpr a0 0x1800
tile S8, -128 -4 0 124; gather; .data M#1[0] 480 511 512 543
tile U8, 128 252 0 124; gather; .data M#1[0] 544 575 512 543
tile S16, -2048 -4 0 2044; gather; .data M#1[0] 0 511 512 1023
tile S32, -2048 -4 0 2044; gather; .data M#1[0] 0 511 512 1023
tile S64, -2048 -4 0 2044; gather; .data M#1[0] 0 511 512 1023
tile U16, 0 0xfffc 0 0; gather; .fault DataPage 0x117fc; .abort
tile U32, 0 0xfffffffc 0 0; gather; .fault DataPage 0x1000017fc

.test gather-reads-four-bit-indices-by-element
.gpr a0 0x1010
.mem 0 0x40c8
BSTART.TLOAD S4X2; B.DIM LB0, 4; B.IOT mask=1111, last, ->t<128B>; BSTOP
gather; .data M#1[0] 2 3 4 5
BSTART.TLOAD U4X2; B.DIM LB0, 4; B.IOT mask=1111, last, ->t<128B>; BSTOP
gather; .data M#1[0] 6 7 4 5

.test gather-address-wraps-and-only-the-sum-is-aligned
.gpr a0 0xffffffffffffffff
tile U16, 0x1005 0x1009 0x1001 0x1ffd; gather; .data M#1[0] 1 2 0 1023
.gpr a0 0x8000000000001002
tile U64, 0x8000000000000002 0x7ffffffffffffffe 0x8000000000000006 0x800000000000000a; gather
.data M#1[0] 1 0 2 3

.test gather-pads-with-a-defined-zero-by-default
tile U8, 4 8 12 16
gather; .pad M#1 0
gather S32, B.DATR Null; .pad M#1 0
gather S32, B.DATR Max; .pad M#1 0x7fffffff
gather S32, B.DATR Min; .pad M#1 0x80000000

.test gather-takes-indices-in-any-layout-and-writes-the-codes-layout
tile U8, 4 8 12 16 20 24 28 32, rows=2, with=B.DATR ND2DN
gather with=B.DATR DN2NZ, rows=2, width=8, size=512B
.tile M#1 U32 NZ 16x8 2x4 512 1111
.data M#1[0] 1 2 3 4 / 5 6 7 8

.test gather-copies-ill-formed-bits-and-ignores-type-zero
tile U8, 4 8 12 16
gather TF32, B.DATR FP64
.tile M#1 TF32 ND 8x4 1x4 128 1111
.data M#1[0] 0x00000001 0x00000002 0x00000003 0x00000004
.flags none

.test gather-disabled-lanes-take-the-pad-value-and-cannot-fault
predicate 1 0 0 1; tile U16, 4 0x7000 3 8
masked_gather; .data M#1[0] 1 0 0 2
masked_gather B.DATR Max; .data M#1[0] 1 0xffffffff 0xffffffff 2
predicate 0 0 0 0; masked_gather; .data M#1[0] 0 0 0 0

.test gather-first-fault-is-by-pe-then-lane-then-alignment
tile U16, 0 0x1000 2 0; gather; .fault DataPage 0x2000; .abort
tile U16, 0 2 0x1000 0; gather; .fault DataAlignment 0x1002; .abort
tile U16, 0 0 0 0x1001; gather; .fault DataAlignment 0x2001; .abort
.gpr a0 0x1000 0x1ff4 0x1001 0x1000
tile U16, 0 4 8 12; gather; .fault DataPage 0x2000
.gpr pe1 a0 0x1000; BSTOP; .fault DataAlignment 0x1001
.gpr pe2 a0 0x1000; BSTOP; .data M#1[0] 0 1 2 3

.test gather-needs-every-byte-readable-on-selected-pes-only
.map 0x100b 1 w
.gpr a0 0x1000 0x1100 1 0x9000
tile U8, 0 4 8 12; gather; .fault DataPage 0x1008; .abort
gather mask=0100; .data M#1[0] 64..67

.test gather-needs-exactly-its-bindings
tile U8, 0 4 8 12
open MGATHER; BSTOP; rejected
open MGATHER; B.IOT t#1, mask=1111, ->m<128B>; BSTOP; rejected
open MGATHER; B.IOT t#1, mask=1111; B.IOT mask=1111, last, ->m<128B>; BSTOP; rejected
open MGATHER; B.IOT t#1, t#1, mask=1111, last, ->m<128B>; BSTOP; rejected
open MGATHER; B.IOT t#1, mask=1111, last, ->m<128B>; B.IOS S0, mask=1111; BSTOP; rejected
open MGATHER.CAS, U8; B.IOT t#1, mask=1111; B.IOT t#1, t#1, mask=1111, last, ->m<128B>; BSTOP; rejected

.test gather-needs-a-base-and-no-other-scalar
tile U8, 0 4 8 12
BSTART.MGATHER U32; B.DIM LB0, 4; B.IOT t#1, mask=1111, last, ->m<128B>; BSTOP; rejected
BSTART.MGATHER U32; B.DIM LB0, 4; B.IOR [a0, a1]; B.IOT t#1, mask=1111, last, ->m<128B>; BSTOP; rejected

.test gather-rejects-other-attributes-and-types
tile U8, 0 4 8 12
gather with=B.DATR ND2M16; rejected
gather with=B.DATR N82ND; rejected
gather with=B.DATR U32; rejected
gather with=B.DATR sat; rejected
gather U4X2; rejected
tile FP16, 0 0 0 0; gather; rejected

.test gather-dimensions-match-its-indices
tile U8, 0 4 8 12
BSTART.MGATHER U32; B.IOR [a0]; B.IOT t#1, mask=1111, last, ->m<128B>; BSTOP; rejected
gather rows=0; rejected
gather width=2; rejected
gather width=6; rejected
gather columns=3; rejected
gather rows=2; rejected

.test gather-allocation-precedes-fractals-and-memory
.gpr a0 1
tile U8, 0 4 8 12
gather width=64; rejected TileAllocation
gather with=B.DATR ND2NZ, width=64; rejected TileAllocation
gather with=B.DATR ND2NZ; rejected

.test gather-rejects-a-predicate-or-a-cube-tile-as-indices
predicate 1 1 1 1
open MGATHER, U8; B.IOT u#1, mask=1111, last, ->m<128B>; BSTOP; rejected
BSTART.TLOAD U8; B.DATR ND2M16; B.DIM LB0, 4; B.DIM LB1, 1; B.IOT mask=1111, last, ->t<128B>; BSTOP
gather U8; rejected

.test gather-mask-needs-a-predicate-and-nd
tile U8, 0 4 8 12
open MGATHER.MASK; B.IOT t#1, t#1, mask=1111, last, ->m<128B>; BSTOP; rejected
predicate 1 1 1 1; tile U8, 0 4 8 12, with=B.DATR ND2DN
masked_gather; rejected
masked_gather B.DATR ND2DN; rejected

.test gather-with-only-zero-masks-does-nothing
BSTART.MGATHER U4X2; B.IOT t#1, mask=0000, ->m<128B>; BSTOP
BSTART.TPREFETCH FP64; B.IOT t#1, mask=0000; BSTOP

.test scatter-stores-only-its-enabled-lanes
tile U32, 70 71 72 73; tile U8, 12 0 20 8; scatter
.stored 0x1000 U32 71 1 73 70 4 72 6
predicate 0 1 0 1; tile U32, 80 81 82 83; tile U16, 0x7000 4 1 16; masked_scatter
.stored 0x1000 U32 71 81 73 70 83 72 6

.test scatter-needs-only-write-permission-and-stores-nothing-if-it-faults
.map 0x1000 12 w; .map 0x100c 4 r
tile U32, 70 71 72 73; tile U8, 0 4 8 12; scatter; .fault DataPage 0x100c
.stored 0x1000 U32 0 1 2 3
.map 0x100c 4 w; BSTOP
.stored 0x1000 U32 70 71 72 73

.test scatter-sources-have-the-blocks-type-layout-and-columns
tile U32, 70 71 72 73; tile U8, 0 4 8 12
scatter S32; rejected
scatter width=8; rejected
scatter with=B.DATR Max; rejected
scatter with=B.DATR ND2DN; rejected
tile U32, 70 71 72 73; tile U8, 0 4 8 12, with=B.DATR ND2DN; scatter; rejected

.test order-scatter-keeps-the-last-lane-of-a-pe
tile U32, 70 71 72 73; tile U8, 4 0 4 0; scatter
.stored 0x1000 U32 73 72 2

.test swap-stores-only-where-the-bits-are-equal
tile U8, 0 4 8 12; tile U32, 0 9 2 0x80000003; tile U32, 70 71 72 73; swap
.data M#1[0] 0 1 2 3; .stored 0x1000 U32 70 1 72 3
.mem 0x1000 0x00000000 0x7fc00000 0x80000000 0x7fc00000
tile U8, 0 4 8 12; tile FP32, 0x80000000 0x7fc00000 0x80000000 0x7fc00001; tile FP32, 1 1 1 1; swap FP32
.stored 0x1000 0x00000000 0x3f800000 0x3f800000 0x7fc00000

.test swap-needs-both-permissions-even-if-the-comparison-fails
tile U8, 0 4 8 12; tile U32, 9 9 9 9; tile U32, 70 71 72 73
.map 0x1008 4 r; swap; .fault DataPage 0x1008; .abort
.map 0x1008 4 w; swap; .fault DataPage 0x1008

.test swap-operands-have-the-blocks-type
tile U8, 0 4 8 12; tile S32, 0 1 2 3; tile U32, 70 71 72 73
swap; rejected
swap S32; rejected

.test order-swap-sees-earlier-lanes-of-its-pe
tile U8, 4 4 4 4; tile U32, 1 1 70 72; tile U32, 70 71 72 73; swap
.data M#1[0] 1 70 70 72; .stored 0x1000 U32 0 73 2

.test order-swap-sees-the-lanes-of-lower-pes
tile U8, 4 4 4 4; tile U32, 4 3 2 1; tile U32, 5 4 3 2; swap mask=1111
.data pe0 M#1[0] 1*4; .data pe1 M#1[0] 2 2 2 3; .data pe2 M#1[0] 3 3 4 4; .data pe3 M#1[0] 4 5 5 5
.stored 0x1000 U32 0 5 2

.test gather-of-32768-lanes
.map 0 0x20000 rw; .mem 0x10000 U8 0..255; .gpr a0 0x10000
.mem 0 U8 7*32768
tile U8, 0..255, 256, 128, 256, 32KB, mask=1000
gather U8, columns=256, rows=128, width=256, size=32KB, mask=1000
.data M#1[0] 0..255; .data M#1[127] 7*256
tile U8, 0, 256, 129, 256, 64KB, mask=1000
gather U8, columns=256, rows=129, width=256, size=64KB, mask=1000; rejected

.test scatter-of-the-largest-tile
.map 0 0x20000 rw; .gpr a0 0x10000
tile U64, 1..8192, 64, 128, 64, 64KB, mask=0010
tile U16, 0..8191, 64, 128, 64, 16KB, mask=0010
.gpr a1 8
BSTART.VEC TMULS, U16; shape 64, 128, 64; B.IOR [a1]; B.IOT t#1, mask=0010, last, ->u<16KB>
open MSCATTER, U64, 64, 128, 64; B.IOT t#2, u#1, mask=0010, last; BSTOP
.stored 0x10000 U64 1..8192
