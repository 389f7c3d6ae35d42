# The largest tiles, and the longest rows and columns. Halfword n of memory holds n, up to 65535.

.map 0 0x100000 rw
.mem 0 U16 0..65535

.macro shape columns, rows
    B.DIM LB0, \columns; B.DIM LB1, \rows
.endm
.macro load type, columns, rows, size=64KB, with=
    BSTART.TLOAD \type; \with; shape \columns, \rows; B.IOT mask=1111, last, ->t<\size>; BSTOP
.endm
.gpr a2 0x40000 0x50000 0x60000 0x70000

.test large-add-fills-local-storage
.gpr a0 0 2 4 0x10000; .gpr a1 512
load U16, 256, 128, with=B.IOR [a0 a1]; load U16, 256, 128
BSTART.VEC TSUB, U16; shape 256, 128; B.IOT t#2, t#1, mask=1111, last, ->u<64KB>
BSTART.VEC TADD, U16; shape 256, 128; B.IOT u#1, t#1, mask=1111, last, ->u<64KB>
BSTART.TSTORE U16; B.IOR [a2, a1]; B.IOT u#1, mask=1111, last; BSTOP
.data pe2 U#2[127] 2*256; .data pe3 U#2[64] 32768*256
.stored 0x40000 U16 0..32767 1..32768 2..32769 32768..65535 0

.test large-single-row
load U16, 32768, 1
BSTART.SFU TROWSUM, U16; shape 32768, 1; B.IOT t#1, mask=1111, last, ->u<128B>
BSTART.SFU TROWARGMAX, U16; shape 32768, 1; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.data U#2[0] 0xc000     # 32767 * 16384 modulo 2^16
.data U#1[0] 32767

.test large-single-column
load U16, 1, 32768
BSTART.SFU TCOLMAX, U16; shape 1, 32768; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP
.tile T#1 U16 ND 32768x1 32768x1 65536 1111; .data T#1[32766] 32766 / 32767; .data U#1[0] 32767

.test large-tile-has-fewer-than-65536-rows
load U8, 1, 1; .fault TileAllocation; .abort
load U8, 1, 1, 32KB; .tile T#1 U8 ND 32768x1 1x1 32768 1111

.test large-nibble-tile
load U4X2, 32768, 4; .data T#1[3][32764] 0xf 0xf 0xf 0x7
.gpr a3 16384
BSTART.TSTORE U4X2; B.IOR [a2, a3]; B.IOT t#1, mask=0100, last; BSTOP
.stored 0x50000 U16 0..32767 0

.test large-padding
.gpr a0 5
BSTART.VEC TEXPANDS, S8; B.DATR Min; shape 3, 2; B.DIM LB2, 512; B.IOR [a0]; B.IOT mask=1111, last, ->t<64KB>
BSTOP; .data T#1[0] 5*3 / 5*3; .pad T#1 0x80

.test large-cube-tile
.gpr a3 512
load U16, 256, 32, 16KB, B.DATR ND2M32 Null; .tile T#1 U16 M32 32x256 32x256 16384 1111
BSTART.TSTORE U16; B.DATR M322ND, Null; shape 256, 32; B.IOR [a2, a3]; B.IOT t#1, mask=0010, last; BSTOP
.stored 0x60000 U16 0..8191 0

.test large-shared-tile-is-assembled-and-viewed
.gpr a0 0x10000; .gpr a1 512; .gpr a4 0 512 1024 1536
BSTART.TLOAD U16; shape 256, 256; B.IOS mask=1111, ->S0<128KB>; B.ASSEMBLE 1, 0, zero, 1024, 256KB
BSTART.TLOAD U16; shape 256, 256; B.IOR [a0, a1]; B.IOS mask=1111, ->S0<128KB>; B.ASSEMBLE 0, 1, zero, 0, 0
BSTART.TSTORE U16; B.IOR [a2, a1]; B.IOS S0, mask=1111; B.SUBVIEW 0, a4, 0, 64KB; BSTOP
.tile S0 U16 ND 512x256 512x256 262144 1111
.stored 0x40000 U16 32768..65535 0*32768 0..65535
