# CUBE conversion and the DN, ZN and NZ layouts. Lockstep compares the storage offset of each element.
# Each of the first 256 bytes of memory holds its own address.

.map 0 0x2000 rw
.mem 0 U8 0..255

.macro cube type, layout, columns, rows, size=128B, pad=Null, with=
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE, \pad; B.DIM LB0, \columns; B.DIM LB1, \rows; \with
    B.IOT mask=1111, last, ->t<\size>; BSTOP
.endm
.macro uncube type, layout, columns, rows
    .gpr a2 0x1000
    BSTART.TSTORE \type; B.DATR \layout, DTYPE_NONE, Null; B.DIM LB0, \columns; B.DIM LB1, \rows
    B.IOR [a2, a3]; B.IOT t#1, mask=1000, last; BSTOP
.endm
.macro rejected
    .fault TileLegality; .abort
.endm

.test cube-record-example
.equ K, 4; .equ M, 16
BSTART.TLOAD FP16; B.DATR {ND2M16, DTYPE_NONE, Null, EQ, Default, 0, 0}; B.DIM LB0=K; B.DIM LB1=M
B.IOT mask=1111, <last>, ->M<1>; BSTOP
.tile M#1 FP16 M16 16x4 16x4 128 1111; .data M#1[15] 0x7978 0x7b7a 0x7d7c 0x7f7e

.test cube-cell-geometry
.macro cell type, layout, name, shape
    cube \type, \layout, 1, 1; .tile T#1 \type \name \shape 1x1 128 1111
.endm
cell U32, ND2M32, M32, 32x1;  cell U32, ND2M16, M16, 16x2;   cell U32, ND2N8, N8, 4x8
cell FP16, ND2M32, M32, 32x2; cell FP16, ND2M16, M16, 16x4;  cell FP16, ND2N8, N8, 8x8
cell E4M3, ND2M32, M32, 32x4; cell E4M3, ND2M16, M16, 16x8;  cell E4M3, ND2N8, N8, 16x8
cell S4X2, ND2M32, M32, 32x8; cell S4X2, ND2M16, M16, 16x16; cell S4X2, ND2N8, N8, 32x8

.test cube-size-is-capacity-only
cube U8, ND2M32, 9, 2, 4KB; .tile T#1 U8 M32 32x12 2x9 4096 1111
cube U8, ND2N8, 9, 17, 4KB; .tile T#1 U8 N8 32x16 17x9 4096 1111

.test cube-cells-must-fit
cube U8, ND2M32, 5, 1;       .fault TileAllocation; .abort
cube U8, ND2N8, 9, 17, 256B; .fault TileAllocation; .abort
cube U8, ND2M16, 1, 17, 4KB; .fault TileAllocation; .abort
cube U8, ND2M32, 5, 33, 256B; .fault TileAllocation

.test cube-m32-rows-round-up-to-whole-blocks
cube U8, ND2M32, 5, 40, 512B, Max
.tile T#1 U8 M32 64x8 40x5 512 1111; .data T#1[31] 155..159 / 160..164; .data T#1[39] 195..199; .pad T#1 0xff
.gpr a3 5; uncube U8, M322ND, 5, 40; .stored 0x1000 U8 0..199 0
cube U8, ND2M32, 1, 64, 256B; .tile T#1 U8 M32 64x4 64x1 256 1111
cube U8, ND2M32, 1, 65, 256B; .fault TileAllocation; .abort
cube U8, ND2M32, 1, 65, 512B; .tile T#1 U8 M32 96x4 65x1 512 1111; .data T#1[64] 64

.test cube-dense-stride-comes-from-valid-columns
cube U8, ND2M16, 3, 2;   .data T#1[0] 0..2 / 3..5
cube U4X2, ND2M16, 3, 2; .data T#1[0] 0 0 1 / 2 0 3

.test cube-each-pe-has-its-own-base-and-stride
.gpr a0 0 10 20 30; .gpr a1 0 1 -2 100
cube U8, ND2N8, 2, 2, with=B.IOR [a0 a1]
.data pe0 T#1[0] 0 1 / 0 1;     .data pe1 T#1[0] 10 11 / 11 12
.data pe2 T#1[0] 20 21 / 18 19; .data pe3 T#1[0] 30 31 / 130 131

.test cube-padding-fills-the-cells
cube S8, ND2M32, 3, 2, pad=Zero; .pad T#1 0
cube S8, ND2M16, 3, 2, pad=Max;  .pad T#1 0x7f
cube S8, ND2N8, 3, 2, pad=Min;   .pad T#1 0x80
cube S8, ND2N8, 3, 2, pad=Null;  .pad T#1 x

.test cube-load-takes-only-layouts-21-to-23
cube U8, M322ND, 1, 1; rejected
cube U8, M162ND, 1, 1; rejected
cube U8, N82ND, 1, 1; rejected

.test cube-needs-dtype-none
.macro typed type
    BSTART.TLOAD U8; B.DATR ND2M32, \type, Null; B.DIM LB0, 1; B.DIM LB1, 1
    B.IOT mask=1111, last, ->t<128B>; BSTOP; rejected
.endm
typed U8; typed FP64

.test cube-needs-lb0-and-lb1-and-no-lb2
cube U8, ND2M32, 0, 1; rejected
cube U8, ND2M32, 1, 0; rejected
cube U8, ND2M32, 4, 1, with=B.DIM LB2 4; rejected
cube U8, ND2M32, 4, 1, with=B.DIM LB2 0; rejected
BSTART.TLOAD U8; B.DATR ND2M32; B.DIM LB0, 1; B.IOT mask=1111, last, ->t<128B>; BSTOP; rejected
BSTART.TLOAD U8; B.DATR ND2M32; B.DIM LB1, 1; B.IOT mask=1111, last, ->t<128B>; BSTOP; rejected

.test cube-refuses-64-bit-types-and-hif4x2
cube FP64, ND2M16, 1, 1; rejected
cube S64, ND2M32, 1, 1; rejected
cube U64, ND2N8, 1, 1; rejected
cube HiF4X2, ND2M16, 1, 1; rejected

.test cube-takes-one-local-destination
.macro header; BSTART.TLOAD U8; B.DATR ND2M32; B.DIM LB0, 1; B.DIM LB1, 1; .endm
cube U8, ND2M32, 1, 1
header; BSTOP; rejected
header; B.IOT mask=1111, ->t<128B>; BSTOP; rejected
header; B.IOT mask=1111, ->t<128B>; B.IOT mask=1111, last, ->t<128B>; BSTOP; rejected
header; B.IOT t#1, mask=1111, last, ->t<128B>; BSTOP; rejected
header; B.IOS mask=1000, ->S0<128B>; BSTOP; rejected

.test cube-zero-mask-does-nothing
cube U8, ND2M32, 1, 1
BSTART.TLOAD FP64; B.DATR ND2N8, U8, Null; B.DIM LB2, 1; B.IOT mask=0000, last, ->t<128B>; BSTOP
.tile T#1 U8 M32 32x4 1x1 128 1111

.test cube-fault-publishes-nothing-and-restarts
cube U8, ND2M32, 1, 1
.map 5 1 none
cube U8, ND2N8, 3, 2; .fault DataPage 5
.tile T#1 U8 M32 32x4 1x1 128 1111
.map 5 1 r; BSTOP; .data T#1[1] 3..5

.test cube-store-undoes-the-load
.gpr a3 10
cube U8, ND2M32, 10, 20, 512B; uncube U8, M322ND, 10, 20; .stored 0x1000 U8 0..199 0
.mem 0x1000 U8 0*200; cube U16, ND2N8, 5, 20, 512B; uncube U16, N82ND, 5, 20; .stored 0x1000 U8 0..199 0
.mem 0x1000 U8 0*200; cube S4X2, ND2M16, 20, 16, 256B; uncube S4X2, M162ND, 20, 16; .stored 0x1000 U8 0..159 0

.test cube-store-must-match-the-tile
cube U8, ND2M16, 3, 2
uncube U8, M322ND, 3, 2; rejected
uncube S8, M162ND, 3, 2; rejected
uncube U8, M162ND, 2, 2; rejected
uncube U8, M162ND, 3, 1; rejected
uncube U8, ND2M16, 3, 2; rejected

.test cube-layout-on-a-tepl-operation-faults
BSTART.TLOAD U8; B.IOT mask=1111, last, ->t<128B>
.macro converts layout
    BSTART.VEC TCVT, U8; B.DATR \layout, S8, Null; B.DIM LB0, 1; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
    rejected
.endm
converts ND2M32; converts ND2M16; converts ND2N8; converts M322ND; converts M162ND; converts N82ND

.test layout-fractal-needs-whole-blocks
BSTART.TLOAD U8; B.DATR ND2ZN; B.DIM LB0, 32; B.IOT mask=1111, last, ->t<256B>; BSTOP; rejected
BSTART.TLOAD U8; B.DATR ND2NZ; B.DIM LB0, 16; B.IOT mask=1111, last, ->t<512B>; BSTOP; rejected

.test layout-unassigned-codes-are-illegal
BSTART.TLOAD U8
.insn 0x01f01123; .fault IllegalInstruction     # 2
.insn 0x01f01fa3; .fault IllegalInstruction     # 31

# tests/suite/directed.rs checks the storage offsets of the elements of these tiles.

.test placement-cube
.mem 0 U16 0..511; .mem 0x800 0xfedcba9876543210; .gpr a0 0x800
cube U16, ND2M32, 4, 32, 256B; .data T#1[31] 124..127
cube U16, ND2M16, 8, 16, 256B; .data T#1[15] 120..127
cube U16, ND2N8, 16, 16, 512B; .data T#1[15] 240..255
cube U4X2, ND2M16, 16, 1, with=B.IOR [a0]; .data T#1[0] 0..15

.test placement-dn-zn-nz
.mem 0 U16 0..1023
.macro placed code, layout
    BSTART.TLOAD U16; B.DATR \code; B.DIM LB0, 32; B.DIM LB1, 32; B.IOT mask=1111, last, ->t<2KB>; BSTOP
    .tile T#1 U16 \layout 32x32 32x32 2048 1111; .data T#1[16] 512..543 / 544..575
    .mem 0x1000 U16 0*1024; .gpr a2 0x1000; .gpr a3 64
    BSTART.TSTORE U16; B.IOR [a2, a3]; B.IOT t#1, mask=1000, last; BSTOP; .stored 0x1000 U16 0..1023
.endm
placed ND2DN, DN; placed ND2ZN, ZN; placed ND2NZ, NZ
