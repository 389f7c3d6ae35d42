# B.ASSEMBLE: several writers build one Shared tile. Word n of memory holds n, up to 511.

.map 0 0x2000 rw
.mem 0 U32 0..511
.gpr a1 32

# One writer, which loads from a0 with the stride a1. Its offset is a4 plus `cell`.
.macro write init, last, cell, parent=0, size=128B, to=S0, mask=1000, type=U32, columns=8, rows=4, width=8, with=
    BSTART.TLOAD \type; \with; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width; B.IOR [a0, a1]
    B.IOS mask=\mask, ->\to<\size>; B.ASSEMBLE \init, \last, a4, \cell, \parent; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test assemble-writers-fill-cells-in-any-order
.gpr a0 400; write 1, 0, 3, 512B
.gpr a0 800; write 0, 0, 1, size=256B, rows=8
.gpr a0 0;   write 0, 1, 0
.tile S0 U32 ND 16x8 16x8 512 1000
.data S0[3] 24..31 / 200..207; .data S0[11] 256..263 / 100..107; .data S0[15] 124..131

.test assemble-large-parent-is-covered-by-writers-of-several-sizes
write 1, 0, 160, 32KB, 8KB
write 0, 0, 0, size=16KB
write 0, 0, 224, size=4KB
.gpr a0 400; write 0, 1, 128, size=4KB
.tile S0 U32 ND 1024x8 900x8 32768 1000; .data S0[512] 100..107

.test assemble-gap-is-found-in-any-part-of-a-large-parent
write 1, 0, 0, 32KB, 8KB; write 0, 1, 128, size=16KB; rejected
write 1, 0, 0, 32KB, 16KB; write 0, 1, 128, size=8KB; rejected

.test assemble-overlap-is-found-in-any-part-of-a-large-parent
write 1, 0, 64, 32KB; write 0, 0, 64; rejected
write 1, 0, 255, 32KB; write 0, 0, 192, size=8KB; rejected

.test assemble-each-pe-fetches-its-quarter
.gpr a0 0 400 800 1200; .gpr a1 32 0 64 -32
write 1, 1, 0, 256B, 256B, mask=1111, rows=8
.tile S0 U32 ND 8x8 8x8 256 1111
.data S0[0] 0..7 / 8..15 / 100..107 / 100..107 / 264..271 / 280..287 / 252..259 / 244..251

.test assemble-quarters-may-split-a-row
.gpr a0 0 400 800 1200
write 1, 1, 0, 128B, mask=1111, columns=30, rows=1, width=32
.data S0[0] 0..7 108..115 216..223 324..329 x x

.test assemble-quarters-of-unselected-pes-stay-undefined
.gpr a0 0 400 0x9000 0x9000
write 1, 1, 0, 128B, mask=1100
.data S0[0] 0..7 / 108..115 / x*8 / x*8

.test assemble-checks-only-each-pes-own-quarter
.gpr a0 0x1fe0 0 0 0x1fa0
write 1, 1, 0, 128B, mask=1111; .fault DataPage 0x2000; .abort
.gpr pe3 a0 0; write 1, 1, 0, 128B, mask=1111
.data S0[0] 0*8 / 8..15

.test assemble-valid-shape-covers-the-writers
write 1, 0, 0, 256B, columns=8
write 0, 1, 1, columns=5, rows=2
.tile S0 U32 ND 8x8 6x8 256 1000; .data S0[4] 0..4 x*3 / 8..12 x*3 / x*8

.test assemble-offset-reads-pe0-when-it-executes
.gpr a4 1 0 0 0
BSTART.TLOAD U32; B.DIM LB0, 8; B.DIM LB1, 4; B.IOS mask=0001, ->S0<128B>; B.ASSEMBLE 1, 0, a4, 0, 256B
.gpr a4 0; BSTOP
.gpr a0 400; write 0, 1, 0, mask=0001
.data S0[3] 124..131 / 0..7

.test assemble-readers-see-the-old-contents-until-last
.gpr a0 400; write 1, 1, 0, 128B, type=S32, columns=2, rows=1
.gpr a0 0; write 1, 0, 0, 256B
.gpr a2 0x1000; BSTART.TSTORE S32; B.IOR [a2]; B.IOS S0, mask=1000; BSTOP; .stored 0x1000 U32 100 101 0
.tile S0 S32 ND 4x8 1x2 128 1000
write 0, 1, 1
.tile S0 U32 ND 8x8 8x8 256 1000; .data S0[0] 0..7

.test assemble-each-register-has-its-own-generation
write 1, 0, 0, 256B, to=S1
.gpr a0 400; write 1, 0, 1, 256B, to=S2; write 0, 1, 1, to=S1
.gpr a0 800; write 0, 1, 0, to=S2
.data S1[3] 24..31 / 100..107; .data S2[3] 224..231 / 100..107

.test assemble-init-while-open-faults
write 1, 0, 0, 256B; write 1, 0, 1, 256B; rejected

.test assemble-writer-without-init-faults
write 0, 0, 0; rejected
write 1, 1, 0, 128B; write 0, 1, 0; rejected

.test assemble-writers-must-agree-with-init
write 1, 0, 0, 256B; write 0, 1, 1, mask=0100; rejected
write 1, 0, 0, 256B; write 0, 1, 1, type=S32; rejected
write 1, 0, 0, 256B; write 0, 1, 1, columns=4, width=4; rejected
write 1, 0, 0, 256B; write 0, 1, 1, with=B.DATR ND2DN; rejected

.test assemble-range-must-lie-in-the-parent
write 1, 0, 2, 256B; rejected
write 1, 0, 1, 256B, 256B; rejected
write 1, 0, 2047, 256KB; .reset; .gpr a4 1; write 1, 0, 2047, 256KB; rejected
.gpr a4 0x100000000; write 1, 0, 0, 256B; rejected

.test assemble-writers-must-not-overlap
write 1, 0, 1, 512B, 256B; write 0, 0, 2; rejected

.test assemble-last-must-complete-the-parent
write 1, 1, 0, 256B; rejected
write 1, 0, 0, 512B, 256B; write 0, 1, 3; rejected

.test assemble-parent-must-fit-the-pool
write 1, 1, 0, 128KB, 128KB, to=S1
write 1, 1, 0, 256KB, 256KB; rejected
write 1, 1, 0, 128KB, 128KB; .data S0[0] 0..7

.test assemble-failed-commit-discards-the-generation
write 1, 1, 0, 128B
.gpr a0 400; write 1, 0, 0, 256B; write 1, 0, 0, 256B, to=S1
.gpr a0 0x2000; write 0, 1, 1; .fault DataPage 0x2000
.gpr a0 400; BSTOP; rejected       # no generation is open
.tile S0 U32 ND 4x8 4x8 128 1000; .data S0[0] 0..7
write 0, 1, 1, to=S1; .tile S1 U32 ND 8x8 8x8 256 1000

.test assemble-undefined-element-cannot-be-read
write 1, 0, 0, 256B, rows=2; write 0, 1, 1
.tile S0 U32 ND 8x8 8x8 256 1000; .data S0[1] 8..15 / x*8
BSTART.TSTORE U32; B.IOS S0, mask=1000; BSTOP; rejected
BSTART.TMOV U32; B.IOS S0, mask=1000; B.IOT mask=1000, last, ->t<256B>; BSTOP; rejected

.test assemble-reads-may-avoid-an-undefined-element
write 1, 0, 0, 256B, rows=2; .gpr a0 400; write 0, 1, 1      # rows 2 and 3 are undefined
.gpr a2 0x1000 0x1100 0x9000 0x9000
BSTART.TSTORE U32; B.DIM LB1, 2; B.IOR [a2, a1]; B.IOS S0, mask=1000; BSTOP; .stored 0x1000 U32 0..15 0
BSTART.TSTORE U32; B.DIM LB1, 3; B.IOR [a2, a1]; B.IOS S0, mask=1000; BSTOP; rejected
BSTART.TSTORE U32; B.IOR [a2, a1]; B.IOS S0, mask=0100; B.SUBVIEW 0, zero, 1, 128B; BSTOP; .stored 0x1100 U32 100..131
BSTART.TMOV U32; B.DIM LB1, 2; B.IOS S0, mask=1111; B.IOT mask=1111, last, ->t<256B>; BSTOP
.tile T#1 U32 ND 8x8 2x8 256 1111; .data T#1[1] 8..15 / x*8 / x*8 / 100..107
# PE3's view has an undefined element, which has priority over PE2's unmapped address.
.gpr a5 1 1 1 0; BSTART.TSTORE U32; B.IOR [a2, a1]; B.IOS S0, mask=1111; B.SUBVIEW 0, a5, 0, 128B; BSTOP; rejected

.test assemble-by-tmov-takes-unselected-quarters-from-pe0
.gpr a0 0 400 800 1200
BSTART.TLOAD U32; B.DIM LB0, 8; B.DIM LB1, 4; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<128B>
.macro move_tile mask
    BSTART.TMOV U32; B.IOT t#1, mask=\mask, last; B.IOS mask=\mask, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; BSTOP
.endm
move_tile 1100; .data S0[0] 0..7 / 108..115 / 16..23 / 24..31
move_tile 1110; .data S0[0] 0..7 / 108..115 / 216..223 / 24..31
move_tile 0001; .data S0[0] 300..307 / 308..315 / 316..323 / 324..331

.test assemble-by-tmov
.gpr a0 0 400 800 1200
BSTART.TLOAD U32; B.DIM LB0, 8; B.DIM LB1, 4; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<128B>
BSTART.TMOV U32; B.IOT t#1, mask=1111, last; B.IOS mask=1111, ->S0<128B>; B.ASSEMBLE 1, 0, zero, 1, 256B
.gpr a4 0; BSTOP
.gpr a0 0; write 0, 1, 0, mask=1111
.tile S0 U32 ND 8x8 8x8 256 1111; .data S0[3] 24..31 / 0..7 / 108..115 / 216..223 / 324..331

.test assemble-parent-size-goes-with-init
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>
B.ASSEMBLE 1, 1, zero, 0, 0; .fault BundleControl
B.ASSEMBLE 0, 1, zero, 0, 128B; .fault BundleControl
B.ASSEMBLE 1, 1, zero, 0, 128B; BSTOP; .data S0[0] 0

.test modifier-follows-its-binder-once
.macro misplaced; B.ASSEMBLE 1, 1, zero, 0, 128B; .fault BundleControl; .abort; .endm
misplaced
BSTART.TLOAD U32; misplaced
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; B.DIM LB0, 1; misplaced
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; misplaced
BSTART.TSTORE U32; B.IOS S0, mask=1000; misplaced

.test modifier-group-is-closed-by-any-decoded-non-modifier
.macro bind_destination; BSTART.TLOAD U32; B.DIM LB0, 0; B.IOS mask=1000, ->S0<128B>; .endm
.macro assert_group_closed; B.ASSEMBLE 1, 1, zero, 0, 128B; .fault BundleControl; .abort; .endm
bind_destination; B.DIM LB0, 1; .fault BundleControl; assert_group_closed
bind_destination; B.IOS S1, mask=0100; .fault TileLegality; assert_group_closed
bind_destination; BSTOP; .fault TileLegality; assert_group_closed
bind_destination; .insn 0x00519181; .fault IllegalInstruction; assert_group_closed      # TEPL selector 5
bind_destination; .insn 0x0002; .fault Unsupported; assert_group_closed                # a branch
BSTART.TLOAD U32; B.DIM LB0, 0; B.IOS mask=0000, ->S0<128B>; B.DIM LB0, 1; .fault BundleControl; assert_group_closed

.test modifier-group-survives-a-word-with-no-form-and-a-faulting-modifier
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>
.insn 0x00000053; .fault IllegalInstruction
B.SUBVIEW 0, zero, 0, 128B; .fault BundleControl
B.ASSEMBLE 1, 0, zero, 0, 256B; BSTOP
write 0, 1, 1, columns=1, width=1; .tile S0 U32 ND 64x1 36x1 256 1000

.test modifier-after-a-zero-mask-is-skipped
write 1, 0, 0, 256B
write 1, 1, 9, 128B, mask=0000
BSTART.TSTORE U32; B.IOS S0, mask=0000; B.SUBVIEW 1, zero, 0, 128B; B.SUBVIEW 0, zero, 0, 128B; BSTOP
write 0, 1, 1; .tile S0 U32 ND 8x8 8x8 256 1000

.test modifier-on-a-local-operand-is-unsupported
BSTART.TLOAD U32; B.IOT mask=1111, last, ->t<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; .fault Unsupported; BSTOP
BSTART.TSTORE U32; B.IOT t#1, mask=1000, last; B.SUBVIEW 0, zero, 0, 128B; .fault Unsupported

.test assemble-pe-with-no-element-may-be-misaligned
.map 0x900000 0x1000 rw; .mem 0x900000 U16 0..15
.gpr a0 0x900000 0x900001 0x90001f 1
BSTART.TLOAD U16; B.DIM LB0, 16; B.IOR [a0, zero]; B.IOS mask=1111, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B
BSTOP; .data S0[0] 0..15
