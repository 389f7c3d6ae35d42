# Reads of a Shared register that was never published. Word n of memory holds n, up to 63.
# A second B.IOR faults only in a block that has one, so it shows that the waiting block is still open.

.map 0 0x2000 rw
.mem 0 U32 0..63
.mem 0x1000 U32 9
.gpr a2 0x1000

.macro store_header; BSTART.TSTORE U32; B.IOR [a2]; B.IOS S3, mask=1000; .endm
.macro assert_still_open; B.IOR [zero]; .fault BundleControl; .endm

.test wait-has-no-effect-and-keeps-the-block-open
store_header; BSTOP; C.BSTOP; .stored 0x1000 U32 9; assert_still_open; .abort
BSTART.TLOAD U32; B.DIM LB0, 2; B.IOS mask=1000, ->S3<128B>
store_header; BSTOP; .stored 0x1000 U32 0 1

.test wait-at-a-bstart-opens-no-block
store_header; BSTART.TLOAD U32; assert_still_open
C.BSTART.STD; assert_still_open; .reset
BSTOP; .fault BundleControl

.test wait-lasts-while-the-first-generation-is-open
BSTART.TLOAD U32; B.DIM LB0, 32; B.IOS mask=1000, ->S3<128B>; B.ASSEMBLE 1, 0, zero, 0, 256B
store_header; BSTOP; assert_still_open; .abort
BSTART.TLOAD U32; B.DIM LB0, 32; B.IOS mask=1000, ->S3<128B>; B.ASSEMBLE 0, 1, zero, 1, 0
store_header; BSTOP; .stored 0x1000 U32 0..31

.test wait-raises-no-trap-and-closes-the-modifier-group
BSTART.TSTORE U32; B.CATR trap; B.IOS S3, mask=1000; BSTOP
B.SUBVIEW 0, zero, 0, 128B; .fault BundleControl; .abort

.test wait-precedes-dimension-and-view-checks
store_header; B.SUBVIEW 0, zero, 2047, 256KB; B.DIM LB0, 0; BSTOP; assert_still_open; .abort

.test wait-of-tmov-precedes-its-iot-checks
.macro move_header; BSTART.TMOV U32; B.IOR [zero]; B.IOS S3, mask=1111; .endm
BSTART.TLOAD U32; B.DIM LB0, 2; B.IOT mask=1111, last, ->t<128B>
move_header; BSTOP; assert_still_open; .abort
move_header; B.IOT mask=1100, ->t<128B>; BSTOP; assert_still_open; .abort
move_header; B.IOT t#1, mask=1111, last; BSTOP; assert_still_open; .abort
move_header; B.IOT mask=1111, last, ->t<256B>; BSTOP; assert_still_open; .abort
.tile T#1 U32 ND 16x2 1x2 128 1111

.test wait-follows-selector-scalar-attribute-and-store-role-checks
BSTART.TMOV U32; B.IOS S3, mask=1111; B.IOT t#1, mask=1111, last; BSTOP; .fault TileLegality; .abort
BSTART.TMOV U32; B.IOS S3, mask=1111; B.IOR [a2]; BSTOP; .fault BundleControl; .abort
store_header; BSTOP; B.DATR sat; BSTOP; .fault TileLegality; .abort
store_header; BSTOP; B.IOS S4, mask=1000; BSTOP; .fault TileLegality; .abort
store_header; BSTOP; B.IOT mask=1000, last, ->t<128B>; BSTOP; .fault TileLegality
