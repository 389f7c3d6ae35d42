# Shared tiles: B.IOS, TLOAD by one issuer, TSTORE and TMOV. Word n of memory holds n, up to 511.

.map 0 0x2000 rw
.mem 0 U32 0..511

# Loads from a0 with the stride a1.
.gpr a1 32
.macro share to, columns=8, rows=4, width=8, mask=1000, type=U32, with=
    BSTART.TLOAD \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width; B.IOR [a0, a1]; \with
    B.IOS mask=\mask, ->\to; BSTOP
.endm
# Stores to a2 with the stride a3.
.gpr a2 0x1000 0x1100 0x1200 0x1300; .gpr a3 32
.macro store from, mask=1000, type=U32, with=
    BSTART.TSTORE \type; \with; B.IOR [a2, a3]; B.IOS \from, mask=\mask; BSTOP
.endm
.macro local mask=1111, size=128B
    BSTART.TLOAD U32; B.DIM LB0, 8; B.DIM LB1, 4; B.IOR [a0, a1]; B.IOT mask=\mask, last, ->t<\size>; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test shared-one-issuer-loads-the-whole-tile
.gpr a0 0 128 256 384; .gpr a1 32 32 -32 0
share S0<128B>, mask=1000;  .tile S0 U32 ND 4x8 4x8 128 1000;  .data S0[0] 0..7 / 8..15 / 16..23 / 24..31
share S1<128B>, mask=0100;  .tile S1 U32 ND 4x8 4x8 128 0100;  .data S1[3] 56..63
share S62<128B>, mask=0010; .tile S62 U32 ND 4x8 4x8 128 0010; .data S62[3] 40..47
share S63<128B>, mask=0001; .tile S63 U32 ND 4x8 4x8 128 0001; .data S63[3] 96..103

.test shared-load-defaults
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; BSTOP
.tile S0 U32 ND 32x1 1x1 128 1000; .data S0[0] 0; .pad S0 x
BSTART.TLOAD U32; B.DIM LB0, 4; B.DIM LB1, 2; B.IOS mask=1000, ->S1<256B>; BSTOP
.tile S1 U32 ND 16x4 2x4 256 1000; .data S1[0] 0..3 / 4..7

.test shared-zero-dimension-faults
share S0<128B>, columns=0; rejected
share S0<128B>, rows=0; rejected
share S0<128B>, width=0; rejected

.test shared-shape-must-fit
share S0<128B>, rows=5; rejected
share S0<128B>, columns=9; rejected
share S0<128B>, 3, 1, 3; rejected

.test shared-record-example-overflows-its-size
BSTART.TLOAD FP16; B.DIM LB0, 32; B.DIM LB1, 4; B.IOS mask=0001, ->S7<1>; BSTOP; rejected
BSTART.TLOAD FP16; B.DIM LB0, 32; B.DIM LB1, 4; B.IOS mask=0001, ->S7<2>; BSTOP
.tile S7 FP16 ND 4x32 4x32 256 0001; .data S7[3] 0x30 0x0 0x31 0x0

.test shared-several-issuers-need-assemble
share S0<128B>, mask=1100; rejected
share S0<128B>, mask=1110; rejected
share S0<128B>, mask=1111; rejected

.test shared-load-takes-one-destination-domain
local
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; B.IOT mask=1000, last, ->t<128B>; BSTOP; rejected
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; B.IOT t#1, mask=1000, last; BSTOP; rejected
BSTART.TLOAD U32; B.IOS mask=1000, ->S0<128B>; B.IOS mask=1000, ->S1<128B>; BSTOP; rejected
BSTART.TLOAD U32; B.IOS S0, mask=1000; BSTOP; rejected

.test shared-binders-share-one-mask
share S0<128B>
BSTART.TMOV U32; B.IOS S0, mask=1000
B.IOS S1, mask=0100; .fault TileLegality
B.IOT mask=1100, last, ->t<128B>; BSTOP; rejected      # B.IOT compares only Local masks as it binds
BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=0100, ->S0<128B>; .fault TileLegality

.test shared-fifth-or-repeated-binder-faults
B.IOS S0, mask=1000; .fault BundleControl
BSTART.TSTORE U32; B.IOS S0, mask=1000
B.IOS mask=1000, ->S0<128B>; .fault BundleControl
B.IOS S1, mask=1000; B.IOS S2, mask=1000; B.IOS S3, mask=1000
B.IOS S4, mask=1000; .fault BundleControl

.test shared-reserved-size-codes-are-illegal
BSTART.TLOAD U32
.insn 0x00069213; .fault IllegalInstruction     # 13
.insn 0x00079013; .fault IllegalInstruction     # 15, with mask 0000

.test shared-zero-mask-does-nothing
B.IOS S0, mask=0000
share S0<128B>
.gpr a0 0x9001; share S0<256KB>, 0, 0, 3, mask=0000
.tile S0 U32 ND 4x8 4x8 128 1000; .data S0[0] 0..7

.test shared-binder-on-a-tepl-operation-faults
BSTART.VEC TEXPANDS, U32; B.DIM LB0, 1; B.IOS mask=1000, ->S0<128B>; BSTOP; rejected

.test shared-rewrite-needs-the-same-descriptor-and-mask
share S0<128B>
.gpr a0 128
share S0<256B>; rejected
share S0<128B>, type=S32; rejected
share S0<128B>, rows=3; rejected
share S0<128B>, 4, 4, 4; rejected
share S0<128B>, with=B.DATR ND2DN; rejected
share S0<128B>, mask=0100; rejected
.data S0[0] 0..7
share S0<128B>; .data S0[0] 32..39

.test shared-rewrite-by-a-subset-keeps-the-mask
BSTART.TLOAD U32; B.DIM LB0, 8; B.DIM LB1, 4; B.IOS mask=1111, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B
BSTOP
.gpr a0 128; share S0<128B>, mask=0010
.tile S0 U32 ND 4x8 4x8 128 1111; .data S0[0] 32..39 / 40..47 / 48..55 / 56..63

.test shared-pool-holds-256-kib
share S0<128KB>; share S1<64KB>; share S2<64KB>
share S3<128B>; rejected
.gpr a0 128; share S0<128KB>; .data S0[0] 32..39     # a rewrite allocates no more capacity
local size=64KB; .data T#1[0] 32..39                 # Local storage has a separate capacity

.test shared-one-register-may-fill-the-pool
share S9<256KB>; .tile S9 U32 ND 8192x8 4x8 262144 1000
share S8<128B>; rejected

.test shared-load-fault-keeps-the-old-contents
share S0<128B>
.gpr a0 0x1fa0; .mem 0x1fa0 U32 7*24
share S0<128B>; .fault DataPage 0x2000
.data S0[0] 0..7
.gpr a0 130; BSTOP; .fault DataAlignment 130
.gpr a0 128; BSTOP; .data S0[0] 32..39

.test shared-reset-unpublishes
share S0<256KB>; .reset
.gpr a2 0x1000; .mem 0x1000 U32 9; store S0; .stored 0x1000 U32 9; .abort
share S1<128B>; .data S1[0] 0..7

.test shared-store-by-every-selected-pe
share S5<128B>, 3, 2, mask=0001
.gpr a3 12 16 -12 12; store S5, 1110
.stored 0x1000 U32 0..2 8..10 0; .stored 0x1100 U32 0..2 0 8..10; .stored 0x11f4 U32 8..10 0..2
.stored 0x1300 U32 0*6

.test shared-store-default-stride-is-dense-in-col
.gpr a0 400; share S0<128B>, 2, 2, 4
BSTART.TSTORE U32; B.IOS S0, mask=1111; BSTOP
.stored 0 U32 100 101 2 3 108 109 6

.test shared-store-may-take-a-smaller-valid-shape
.gpr a0 4; share S0<128B>
BSTART.TSTORE U32; B.DIM LB0, 2; B.DIM LB1, 2; B.IOR [a2, a3]; B.IOS S0, mask=0100; BSTOP
.stored 0x1100 U32 1 2 0*6 9 10 0*14

.test shared-store-must-match-the-register
share S0<128B>, 6, 3
store S0, type=S32; rejected
store S0, with=B.DIM LB0 7; rejected
store S0, with=B.DIM LB1 4; rejected
store S0, with=B.DIM LB2 16; rejected
store S0, with=B.DATR ND2DN; rejected
BSTART.TSTORE U32; B.IOS mask=1000, ->S0<128B>; BSTOP; rejected

.test shared-store-fault-stores-nothing
share S0<128B>
.gpr pe3 a2 0x1fe0; store S0, 1111; .fault DataPage 0x2000
.stored 0x1000 U32 0*32; .stored 0x1fe0 U32 0*8

.test tmov-local-to-shared-takes-the-selected-pe
.gpr a0 0 128 256 384; local
BSTART.TMOV U32; B.IOT t#1, mask=0010, last; B.IOS mask=0010, ->S4<128B>; BSTOP
.tile S4 U32 ND 4x8 4x8 128 0010; .data S4[0] 64..71 / 72..79 / 80..87 / 88..95
.data pe2 T#1[0] 64..71

.test tmov-local-to-shared-needs-one-source-of-the-same-size
local
BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S4<256B>; BSTOP; rejected
BSTART.TMOV U32; B.IOT t#1, mask=1000; B.IOS mask=1000, ->S4<128B>; BSTOP; rejected
BSTART.TMOV U32; B.IOT t#1, t#1, mask=1000, last; B.IOS mask=1000, ->S4<128B>; BSTOP; rejected
BSTART.TMOV U32; B.IOT t#1, mask=1000, last, ->u<128B>; B.IOS mask=1000, ->S4<128B>; BSTOP; rejected
BSTART.TMOV U32; B.IOT t#2, mask=1000, last; B.IOS mask=1000, ->S4<128B>; BSTOP; rejected
BSTART.TMOV U32; B.IOS mask=1000, ->S4<128B>; BSTOP; rejected

.test tmov-local-to-shared-refuses-a-cube-tile
BSTART.TLOAD U32; B.DATR ND2M32; B.DIM LB0, 1; B.DIM LB1, 1; B.IOT mask=1111, last, ->t<128B>
BSTART.TMOV U32; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S4<128B>; BSTOP; rejected

.test tmov-shared-to-local-gives-every-pe-the-whole-tile
share S2<256B>, 5, 3, mask=0001
BSTART.TMOV U32; B.IOS S2, mask=1110; B.IOT mask=1110, last, ->m<256B>; BSTOP
.tile M#1 U32 ND 8x8 3x5 256 1110; .data M#1[0] 0..4 / 8..12 / 16..20; .pad M#1 x
.gpr a0 128; share S2<256B>, 5, 3, mask=0001
.data M#1[0] 0..4; .data S2[0] 32..36      # the copy does not alias its source

.test tmov-shared-to-local-needs-one-destination-of-the-same-size
share S2<256B>; local
BSTART.TMOV U32; B.IOS S2, mask=1111; B.IOT mask=1111, last, ->m<128B>; BSTOP; rejected
BSTART.TMOV U32; B.IOS S2, mask=1111; B.IOT mask=1111, last, ->m<512B>; BSTOP; rejected
BSTART.TMOV U32; B.IOS S2, mask=1111; B.IOT mask=1111, ->m<256B>; BSTOP; rejected
BSTART.TMOV U32; B.IOS S2, mask=1111; B.IOT t#1, mask=1111, last, ->m<256B>; BSTOP; rejected
BSTART.TMOV S32; B.IOS S2, mask=1111; B.IOT mask=1111, last, ->m<256B>; BSTOP; rejected

.test tmov-shared-to-local-needs-room-in-the-hand
share S2<128B>
.rept 16; local; .endr
BSTART.TMOV U32; B.IOS S2, mask=1111; B.IOT mask=1111, last, ->t<128B>; BSTOP; .fault TileAllocation

.test tmov-through-shared-passes-data-between-pes
.gpr a0 0 128 256 384; local
BSTART.TMOV DTYPE_NONE; B.IOT t#1, mask=0001, last; B.IOS mask=0001, ->S0<128B>
BSTART.TMOV DTYPE_NONE; B.IOS S0, mask=1111; B.IOT mask=1111, last, ->t<128B>
BSTART.VEC TADD, U32; B.DIM LB0, 8; B.DIM LB1, 4; B.IOT t#1, t#2, mask=1111, last, ->u<128B>; BSTOP
.data pe0 U#1[0] 96 98; .data pe1 U#1[0] 128 130; .data pe2 U#1[0] 160 162; .data pe3 U#1[3] 240 242
