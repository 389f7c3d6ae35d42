# B.DATR type 0, which is FP64 even on an operation that takes no second type.

.map 0 0x2000 rw
.mem 0 FP64 1.5 -2 4 8

.macro load type, to=t<128B>, with=
    BSTART.TLOAD \type; \with; B.DIM LB0, 2; B.IOT mask=1111, last, ->\to; BSTOP
.endm
.macro apply operation, type, sources, to=u<128B>, with=
    BSTART.TEPL \operation, \type; B.DATR FP64; \with; B.DIM LB0, 2; B.IOT \sources, mask=1111, last, ->\to; BSTOP
.endm
.macro assert_fault fault; .fault \fault; .abort; .endm

.test type-zero-local-tload-loads-fp64
load U32, with=B.DATR FP64; .tile T#1 FP64 ND 8x2 1x2 128 1111; .data T#1[0] FP64 1.5 -2
BSTART.TLOAD U32; B.DATR FP64; B.DIM LB0, 32; B.IOT mask=1111, last, ->t<128B>; BSTOP; assert_fault TileAllocation

.test type-zero-default-stride-uses-the-bstart-type
.macro load_two_rows type
    BSTART.TLOAD \type; B.DATR FP64; B.DIM LB0, 2; B.DIM LB1, 2; B.IOT mask=1111, last, ->t<128B>; BSTOP
.endm
load_two_rows U32; .data T#1[0] FP64 1.5 -2 / -2 4
load_two_rows U16; .fault DataAlignment 4

.test type-zero-destination-disagrees-with-other-sources
load U32
apply TADD, U32, t#1 t#1; assert_fault TileLegality
apply TADD, U32, t#1 t#1, u<256B>; assert_fault TileLegality
apply TADDS, U32, t#1, u<256B>; assert_fault TileLegality
apply TCOLEXPAND, U32, t#1; assert_fault TileLegality
BSTART.TMOV U32; B.DATR FP64; B.IOT t#1, mask=1111, last, ->u<256B>; BSTOP; assert_fault TileLegality

.test type-zero-allocation-is-checked-in-fp64
load U32, with=B.DIM LB1 16
apply TADD, U32, t#1 t#1, with=B.DIM LB1 16; assert_fault TileAllocation
apply TADDS, U32, t#1, with=B.DIM LB1 16; assert_fault TileAllocation
apply TCI, U32, sources=, with=B.DIM LB2 32; assert_fault TileAllocation
apply TCI, U32, sources=; assert_fault TileLegality

.test type-zero-executes-in-fp64-on-fp64-sources
load FP64
apply TADD, U32, t#1 t#1; .tile U#1 FP64 ND 8x2 1x2 128 1111; .data U#1[0] FP64 3 -4
apply TADD, E8M0, t#1 t#1; assert_fault TileLegality       # the schema checks the BSTART's type
apply TRECIP, E8M0, t#1; .data U#1[0] 0x3fe5555555555555 0xbfe0000000000000
apply TADDS, U32, t#1; assert_fault TileLegality           # its schema compares the source with the BSTART
apply TADDS, FP64, t#1; .data U#1[0] FP64 1.5 -2
.gpr a0 0x4008000000000000; apply TEXPANDS, U8, sources=, with=B.IOR [a0]; .data U#1[0] FP64 3 3
BSTART.TMOV U32; B.DATR FP64; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP; .data U#1[0] FP64 1.5 -2

.test type-zero-is-ignored-where-the-source-gives-the-type
.mem 0 U32 5 7; load U32; .gpr a2 0x1000
BSTART.TSTORE U32; B.DATR FP64; B.IOR [a2]; B.IOT t#1, mask=1000, last; BSTOP; .stored 0x1000 U32 5 7 0
apply TROWSUM, U32, t#1; .tile U#1 U32 ND 32x1 1x1 128 1111; .data U#1[0] 12
apply TCMP, U32, t#1 t#1; .tile U#1 PRED ND 16x2 1x2 128 1111
BSTART.TEPL TCONCAT, U32; B.DATR FP64; B.DIM LB0, 4; B.DIM LB2, 4; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP
.tile U#1 U32 ND 8x4 1x4 128 1111; .data U#1[0] 5 7 5 7
BSTART.TMOV U32; B.DATR FP64; B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S0<128B>; BSTOP
.tile S0 U32 ND 16x2 1x2 128 1000
BSTART.TLOAD U32; B.DATR FP64; B.IOS mask=1000, ->S1<128B>; BSTOP; .tile S1 U32 ND 32x1 1x1 128 1000

.test type-zero-tmov-from-shared-needs-an-fp64-register
.macro round_trip type, rows, register
    BSTART.TLOAD \type; B.DIM LB1, \rows; B.IOS mask=1000, ->\register<128B>
    BSTART.TMOV \type; B.DATR FP64; B.IOS \register, mask=1111; B.IOT mask=1111, last, ->t<128B>; BSTOP
.endm
round_trip U32, 16, S0; assert_fault TileLegality
round_trip U32, 17, S1; assert_fault TileAllocation
round_trip FP64, 2, S2; .data T#1[0] FP64 1.5 / -2
