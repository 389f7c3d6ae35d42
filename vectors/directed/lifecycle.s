# BSTART.TEPL and the block lifecycle: starting, committing, faulting, restarting and aborting.

.map 0 0x1000 rw

# Leaves a block open that, once committed, makes T#1 hold the low half of a0.
.macro pending
    BSTART.VEC TEXPANDS, U32; B.DIM LB0, 1; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>
.endm
.macro illegal word
    .insn \word; .fault IllegalInstruction
.endm

# In the next two tests, the open block must commit only at the BSTOP, with the later a0.
.test tepl-reserved-types-are-illegal-before-retirement
pending
illegal 0x78019181; illegal 0xa8019181; illegal 0xb0019181; illegal 0xb8019181; illegal 0xe8019181
illegal 0xf0019181; illegal 0xf8019181
.gpr a0 9; BSTOP; .data T#1[0] 9

.test tepl-unassigned-selectors-are-illegal-before-retirement
pending
illegal 0x08519181; illegal 0x08e19181; illegal 0x09819181; illegal 0x09919181; illegal 0x09d19181
illegal 0x09e19181; illegal 0x09f19181; illegal 0x0a519181; illegal 0x0ae19181; illegal 0x0af19181
illegal 0x0b019181; illegal 0x0b119181; illegal 0x0b219181; illegal 0x0b319181; illegal 0x0b419181
illegal 0x0b519181; illegal 0x0b619181; illegal 0x0b719181; illegal 0x0b819181; illegal 0x0b919181
illegal 0x0bc19181; illegal 0x0bd19181; illegal 0x0be19181; illegal 0x0bf19181; illegal 0x0ce19181
illegal 0x0cf19181; illegal 0x0de19181; illegal 0x0df19181; illegal 0x0e119181; illegal 0x0e519181
illegal 0x0e919181; illegal 0x0ee19181; illegal 0x0f119181; illegal 0x0f219181; illegal 0x0f319181
illegal 0x0f419181; illegal 0x0f919181; illegal 0x0fa19181; illegal 0x0fb19181; illegal 0x0fc19181
illegal 0x0fd19181; illegal 0x0fe19181; illegal 0x0ff19181
.gpr a0 9; BSTOP; .data T#1[0] 9

.test tepl-illegal-start-wins-over-a-failing-predecessor
BSTART.VEC TADD, U32
illegal 0x08519181
BSTART.VEC TADD, U32; .fault BundleControl

.test tepl-accepts-all-25-types
.macro starts a, b, c, d, e
    BSTART.VEC TADD, \a; .abort; BSTART.VEC TADD, \b; .abort; BSTART.VEC TADD, \c; .abort
    BSTART.VEC TADD, \d; .abort; BSTART.VEC TADD, \e; BSTOP; .fault BundleControl; .abort
.endm
starts FP64, FP32, TF32, HF32, FP16
starts BF16, HiF8, E4M3, E5M2, E3M2
starts E2M3, E2M1X2, E1M2X2, E8M0, HiF4X2
starts S64, S32, S16, S8, S4X2
starts U64, U32, U16, U8, U4X2

.test tepl-zero-fields-select-fp64-tadd
.mem 0 FP64 1.5
BSTART.TLOAD FP64; B.IOT mask=1111, last, ->t<128B>
.insn 0x00019181; B.DIM LB0, 1; B.IOT t#1, t#1, mask=1111, last, ->t<128B>; BSTOP
.tile T#1 FP64 ND 16x1 1x1 128 1111; .data T#1[0] FP64 3

.test tepl-selector-is-mode-then-function
.mem 0 S32 6 -4; .gpr a0 10
BSTART.TLOAD S32; B.DIM LB0, 2; B.IOT mask=1111, last, ->t<128B>
BSTART.TEPL 0, 0, S32; B.DIM LB0, 2; B.IOT t#1, t#1, mask=1111, last, ->u<128B>
BSTART.TEPL 1, 0, S32; B.DIM LB0, 2; B.IOR [a0]; B.IOT t#1, mask=1111, last, ->u<128B>
BSTART.TEPL 2, 0, S32; B.DIM LB0, 2; B.IOT t#1, mask=1111, last, ->u<128B>
BSTART.TEPL 3, 6, S32; B.DIM LB0, 2; B.IOR [a0]; B.IOT mask=1111, last, ->u<128B>; BSTOP
.data U#4[0] S32 12 -8; .data U#3[0] 16 6; .data U#2[0] 2; .data U#1[0] 10 11

.test tepl-carries-both-engines
.mem 0 FP32 4
BSTART.TLOAD FP32; B.IOT mask=1111, last, ->t<128B>
BSTART.TEPL TSQRT, FP32; B.IOT t#1, mask=1111, last, ->t<128B>
BSTART.SFU TRECIP, FP32; B.IOT t#1, mask=1111, last, ->t<128B>
BSTART.VEC TNEG, FP32; B.DIM LB0, 1; B.IOT t#1, mask=1111, last, ->t<128B>; BSTOP
.data T#1[0] FP32 -0.5; .flags none

.test tepl-executes-only-at-commit
.gpr a0 1; pending
.gpr a0 2; BSTOP
.data T#1[0] 2

.test tepl-start-commits-its-predecessor
.gpr a0 3; pending
BSTART.VEC TNOT, U32; .data T#1[0] 3
B.DIM LB0, 1; B.IOT t#1, mask=1111, last, ->t<128B>; C.BSTART.STD
.data T#1[0] 0xfffffffc

.test tepl-start-opens-nothing-if-the-commit-fails
.gpr a0 3
BSTART.VEC TEXPANDS, U16; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>
BSTART.VEC TNOT, U32; .fault TileLegality      # LB0 is missing
B.DIM LB0, 1; BSTOP
.tile T#1 U16 ND 64x1 1x1 128 1111; .data T#1[0] 3

.test tepl-start-clears-the-header
.gpr a0 3
BSTART.VEC TEXPANDS, U32; B.DATR Max; B.DIM LB0, 2; B.DIM LB1, 2; B.DIM LB2, 4; B.IOR [a0]
B.IOT mask=1000, last, ->t<128B>
BSTART.VEC TEXPANDS, U32; B.DIM LB0, 1; B.IOT mask=1111, last, ->t<128B>; BSTOP
.tile T#1 U32 ND 32x1 1x1 128 1111; .data T#1[0] 0; .pad T#1 x; .pad T#2 0xffffffff

.test block-every-stop-and-standard-start-commits
.gpr a0 1; pending; BSTOP;           .data T#1[0] 1
.gpr a0 2; pending; C.BSTOP;         .data T#1[0] 2
.gpr a0 3; pending; L.BSTOP;         .data T#1[0] 3
.gpr a0 4; pending; BSTART.STD FALL; .data T#1[0] 4
.gpr a0 5; pending; C.BSTART.STD;    .data T#1[0] 5

.test block-commands-need-an-open-block
.macro outside_block command
    \command; .fault BundleControl
.endm
outside_block BSTOP; outside_block C.BSTOP; outside_block L.BSTOP; outside_block B.DIM LB0 1; outside_block C.B.DIMI 1 ->lb0
outside_block B.DATR Zero; outside_block B.CATR; outside_block B.IOR [a0]

.test block-attributes-stand-once
BSTART.VEC TEXPANDS, U32; B.DATR Max; B.CATR; B.IOR [a0]; .gpr a0 4
B.DATR Zero; .fault BundleControl
B.CATR trap; .fault BundleControl
B.IOR [a1]; .fault BundleControl
B.DIM LB0, 1
C.B.DIMI 2, ->lb0; .fault BundleControl
B.IOT mask=1111, last, ->t<128B>; BSTOP
.data T#1[0] 4; .pad T#1 0xffffffff

.test block-dr-attribute-needs-a-tile-block
BSTART.STD; B.CATR dr; BSTOP; .fault BundleControl; .abort
.gpr a0 4; pending; B.CATR atomic, far, dr; BSTOP; .data T#1[0] 4

.test block-dimension-reads-pe0-when-it-executes
.gpr a1 0x70001 8 8 8
BSTART.VEC TEXPANDS, U32; B.DIM a1, 1, ->lb0; .gpr a1 3; B.IOT mask=0001, last, ->t<128B>; BSTOP
.tile T#1 U32 ND 16x2 1x2 128 0001

.test block-zero-register-stays-zero
.gpr zero 5; .gpr x0 6
BSTART.VEC TEXPANDS, U32; B.DIM LB0, 1; B.IOR [zero]; B.IOT mask=1111, last, ->t<128B>
BSTART.VEC TEXPANDS, U32; B.DIM LB0, 1; B.IOR [x0]; B.IOT mask=1111, last, ->t<128B>; BSTOP
.data T#2[0] 0; .data T#1[0] 6

.test block-trap-follows-the-commit
.gpr a0 1; pending; B.CATR trap; BSTOP; .fault BundlePostCommit
.data T#1[0] 1
.gpr a0 2; pending; B.CATR trap; BSTART.STD; .fault BundlePostCommit
.data T#1[0] 2
BSTOP; .fault BundleControl     # that BSTART opened nothing

.test block-abort-drops-it
.gpr a0 1; pending; BSTOP
.gpr a0 2; pending; .abort; .abort
BSTOP; .fault BundleControl
.data T#1[0] 1

.test block-unsupported-command-has-no-effect
.gpr a0 1; pending
BSTART.TMATMUL FP16; .fault Unsupported
C.BSTART.STD RET; .fault Unsupported
B.HINT TRACE.begin; .fault Unsupported
HL.QPOP a0, ->a1, a2; .fault Unsupported
.gpr a0 2; BSTOP; .data T#1[0] 2

.test block-reset-keeps-only-memory
.mem 0 FP32 3; .gpr a0 8
BSTART.TLOAD FP32; B.IOT mask=1111, last, ->t<128B>
BSTART.SFU TRECIP, FP32; B.IOT t#1, mask=1111, last, ->t<128B>
BSTART.STD; .flags NX
.reset; .flags none
BSTOP; .fault BundleControl
BSTART.TSTORE FP32; B.IOT t#1, mask=1000, last; BSTOP; .fault TileLegality; .abort
BSTART.TLOAD FP32; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>; BSTOP
.data T#1[0] FP32 3
