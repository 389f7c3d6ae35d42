# B.IOT: masks, sizes, order, the relative queues, and the faults of Local bindings.

.map 0 0x1000 rw

# One U32 element.
.macro make value, to=t<128B>, mask=1111
    .gpr a0 \value
    BSTART.VEC TEXPANDS, U32; B.DIM LB0, 1; B.IOR [a0]; B.IOT mask=\mask, last, ->\to; BSTOP
.endm
.macro open operation
    BSTART.VEC \operation, U32; B.DIM LB0, 1
.endm
.macro illegal word
    .insn \word; .fault IllegalInstruction
.endm

.test iot-pemode-expands-to-mask
.macro selects mask
    make 7, mask=\mask; .tile T#1 U32 ND 32x1 1x1 128 \mask; .data T#1[0] 7
.endm
selects 1000; selects 0100; selects 0010; selects 0001; selects 1100; selects 1110; selects 1111

.test iot-each-pe-has-its-own-payload
make 10 11 12 13
open TADD; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP
.data pe0 U#1[0] 20; .data pe1 U#1[0] 22; .data pe2 U#1[0] 24; .data pe3 U#1[0] 26

.test iot-size-codes-give-capacities
.macro sized code, rows, bytes
    make 7, t<\code>; .tile T#1 U32 ND \rows 1x1 \bytes 1111
.endm
sized 1, 32x1, 128;    sized 2, 64x1, 256;      sized 3, 128x1, 512;    sized 4, 256x1, 1024
sized 5, 512x1, 2048;  sized 6, 1024x1, 4096;   sized 7, 2048x1, 8192;  sized 8, 4096x1, 16384
sized 9, 8192x1, 32768; sized 10, 16384x1, 65536

.test iot-reserved-size-codes-are-illegal
open TEXPANDS
illegal 0x00086e13      # a destination with code 0
illegal 0x000dee13; illegal 0x000e6e13; illegal 0x000eee13; illegal 0x000f6e13; illegal 0x000fee13
illegal 0x000dde13      # code 11 with one source
illegal 0x000dce13      # code 11 with two sources
B.IOT mask=1111, last, ->t<128B>; BSTOP
.data T#1[0] 0

.test iot-reserved-size-code-is-illegal-with-zero-mask
illegal 0x000de013
open TEXPANDS; illegal 0x000de013

.test iot-reserved-bits-are-illegal
make 5; open TNOT
illegal 0x0408de13      # SrcTile1 in a form with one source
illegal 0x0018ee13      # SrcTile0 in the form with none
illegal 0x0008fe13      # bits 14:12 name no form
illegal 0x0008be13
B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.data U#1[0] 0xfffffffa

.test iot-source-only-forms-ignore-bits-8-7
make 5
open TFMA; .insn 0x00004f93; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.data U#1[0] 30
BSTART.TSTORE U32; .insn 0x00085f93; BSTOP
.stored 0 U32 5

.test iot-source-only-form-allocates-nothing
.rept 4; make 5, t<64KB>; .endr
BSTART.TSTORE U32; B.IOT t#1, mask=1000, last; BSTOP
.stored 0 U32 5

.test iot-zero-mask-outside-a-block-does-nothing
B.IOT t#9, mask=0000, last, ->u<128B>
BSTOP; .fault BundleControl

.test iot-zero-mask-block-commits-and-does-nothing
make 5
BSTART.VEC TADD, E8M0; B.DATR ND2NZ, S8, Max, LT; B.IOR [a0, a1, a2], ->a3
B.IOT m#16, mask=0000, ->t<64KB>; BSTOP
.data T#1[0] 5
BSTOP; .fault BundleControl

.test iot-zero-mask-needs-no-space
.rept 16; make 5, t<16KB>; .endr
open TEXPANDS; B.IOT mask=0000, last, ->t<64KB>; BSTOP
.data T#1[0] 5

.test iot-zero-mask-is-not-a-binding
make 5; open TNOT
.rept 5; B.IOT n#3, mask=0000, last, ->t<128B>; .endr
B.IOT t#1, mask=1100, last, ->u<128B>
B.IOT n#3, mask=0000, last; BSTOP
.tile U#1 U32 ND 32x1 1x1 128 1100; .data U#1[0] 0xfffffffa; .data T#1[0] 5

.test iot-outside-a-block-faults
B.IOT mask=1111, last, ->t<128B>; .fault BundleControl
make 5
B.IOT t#1, mask=1000, last; .fault BundleControl

.test iot-after-last-faults
open TEXPANDS; B.IOT mask=1111, last, ->t<128B>
B.IOT mask=1111, last, ->u<128B>; .fault BundleControl
B.IOT mask=1000, last, ->u<128B>; .fault BundleControl     # before the mask is compared
BSTOP; .data T#1[0] 0

.test iot-identical-bindings-are-not-duplicates
make 5; open TFMA
B.IOT t#1, t#1, mask=1111; B.IOT t#1, t#1, mask=1111

.test iot-fifth-binding-faults
make 5; open TFMA
.rept 4; B.IOT t#1, mask=1111; .endr
B.IOT t#1, mask=1111, last; .fault BundleControl

.test iot-bindings-share-one-mask
make 5; open TFMA; B.IOT t#1, t#1, mask=1110
B.IOT t#1, mask=1111, last, ->u<128B>; .fault TileLegality
B.IOT t#1, mask=1100, last, ->u<128B>; .fault TileLegality
B.IOT t#1, mask=1110, last, ->u<128B>; BSTOP
.tile U#1 U32 ND 32x1 1x1 128 1110; .data U#1[0] 30

.test iot-sources-bind-in-order
make 2; make 3; make 100
open TSUB; B.IOT t#1, t#2, mask=1111, last, ->u<128B>; BSTOP; .data U#1[0] 97
open TFMA; B.IOT t#3, t#2, mask=1111; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP; .data U#1[0] 106

.test iot-last-destination-bound-is-newest
.mem 0 FP32 3 1 2
BSTART.TLOAD FP32; B.DIM LB0, 3; B.DIM LB2, 4; B.IOT mask=1111, last, ->t<128B>
BSTART.SFU TSORT, FP32; B.IOT t#1, mask=1111, ->u<128B>; B.IOT mask=1111, last, ->u<128B>; BSTOP
.data U#2[0] FP32 1 2 3; .data U#1[0] 1 2 0

.test iot-missing-last-faults
open TEXPANDS; B.IOT mask=1111, ->t<128B>; BSTOP; .fault BundleControl

.test iot-block-without-binder-faults
open TEXPANDS; BSTOP; .fault BundleControl
B.IOT mask=1111, last, ->t<128B>; BSTOP; .data T#1[0] 0

.test iot-role-mismatch-faults
make 5
.macro mismatch operation, sources=, to=->u<128B>, with=
    open \operation; \with; B.IOT \sources, mask=1111, last, \to; BSTOP; .fault BundleControl; .abort
.endm
mismatch TADD, t#1
mismatch TNOT, t#1 t#1
mismatch TNOT, t#1, to=
mismatch TEXPANDS, t#1
mismatch TADDS, t#1, with=B.IOR [a0 a1]
mismatch TADDS, t#1, with=B.IOR [a0] ->a1

.test iot-schema-mismatch-faults
make 5
open TADD; B.IOT t#1, mask=1111; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP; .fault TileLegality; .abort
BSTART.VEC TADD, S32; B.DIM LB0, 1; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP; .fault TileLegality

.test iot-incompatible-destination-faults
make 5
open TADD; B.IOT t#1, t#1, mask=1111, last, ->t<256B>; BSTOP; .fault TileLegality
.data T#1[0] 5

.test iot-destination-may-use-a-subset-of-the-source-mask
make 1 2 3 4, mask=1110
open TADD; B.IOT t#1, t#1, mask=0010, last, ->u<128B>; BSTOP
.tile U#1 U32 ND 32x1 1x1 128 0010; .data U#1[0] 6

.test iot-source-mask-cannot-expand
make 5, mask=1100
open TNOT; B.IOT t#1, mask=1110, last, ->u<128B>; BSTOP; .fault TileLegality; .abort
open TADD; B.IOT t#1, mask=0001, last, ->u<128B>; BSTOP; .fault TileLegality     # before the binding count is checked

.test iot-missing-source-faults-before-the-count
make 5
open TADD; B.IOT t#2, mask=1111, last, ->u<128B>; BSTOP; .fault TileLegality

.test iot-last-releases-no-source
make 5
open TNOT; B.IOT t#1, mask=1111, last, ->t<128B>
open TSUB; B.IOT t#2, t#1, mask=1111, last, ->t<128B>; BSTOP
.data T#3[0] 5; .data T#2[0] 0xfffffffa; .data T#1[0] 11

.test iot-hands-are-separate-queues
make 1, t<128B>; make 2, u<128B>; make 30, m<128B>; make 400, n<128B>
open TFMA; B.IOT u#1, m#1, mask=1111; B.IOT n#1, mask=1111, last, ->m<128B>; BSTOP
.data M#1[0] 460; .data M#2[0] 30; .data T#1[0] 1; .data U#1[0] 2; .data N#1[0] 400

.test iot-hand-holds-sixteen-tiles
make 99, n<128B>
.rept 15; make 1, n<128B>; .endr
open TSUB; B.IOT n#16, n#1, mask=1111, last, ->t<128B>; BSTOP; .data T#1[0] 98
make 7, n<128B>; .fault TileAllocation
.release N#2; BSTOP
.data N#1[0] 7; .data N#16[0] 99

.test iot-selectors-resolve-at-commit
make 1; make 2; make 3
open TNOT; B.IOT t#2, mask=1111, last, ->u<128B>; .release T#2; BSTOP
.data U#1[0] 0xfffffffe; .data T#1[0] 3; .data T#2[0] 1

.test iot-storage-is-charged-to-selected-pes
.rept 4; make 1, t<64KB>, 1000; .endr
make 2, u<64KB>, 0100
make 3, u<128B>, 1100; .fault TileAllocation
.release T#3; BSTOP
.data U#1[0] 3; .data U#2[0] 2

.test iot-storage-does-not-fragment
.rept 8; make 1, t<16KB>; make 2, u<16KB>; .endr
.rept 8; .release T#1; .endr
make 3, m<64KB>; make 4, m<64KB>
make 5, n<128B>; .fault TileAllocation
.data M#1[0] 4; .data M#2[0] 3; .data U#8[0] 2
