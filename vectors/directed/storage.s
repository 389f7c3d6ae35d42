# Storage that is released and immediately reallocated, repeatedly. Halfword n of memory holds n, up to 65535.

.map 0 0x100000 rw
.mem 0 U16 0..65535

# Rows of 64 halfwords, so one row is one cell.
.macro load base, rows, destination
    .gpr a0 \base; .gpr a1 128
    BSTART.TLOAD U16; B.DIM LB0, 64; B.DIM LB1, \rows; B.IOR [a0, a1]
    B.IOT mask=1111, last, ->\destination; BSTOP
.endm

.macro share base, rows, destination
    .gpr a0 \base; .gpr a1 128
    BSTART.TLOAD U16; B.DIM LB0, 64; B.DIM LB1, \rows; B.IOR [a0, a1]; B.IOS mask=1000, ->\destination
.endm

.test storage-just-released-is-reused-when-full
load 0, 512, t<64KB>; load 2, 512, m<64KB>; load 4, 512, m<64KB>; load 6, 512, t<64KB>
.rept 6
    .release T#2
    BSTART.VEC TNOT, U16; B.DIM LB0, 64; B.DIM LB1, 512; B.IOT t#1, mask=1111, last, ->t<64KB>; BSTOP
.endr
.data T#1[0] 3..66; .data T#1[511] 32707..32770; .data M#2[511] 32705..32768; .data M#1[0] 2..65

.test storage-of-many-small-tiles-serves-a-large-one
.rept 8; load 0, 64, t<8KB>; load 2, 64, u<8KB>; .endr
load 4, 512, m<64KB>; load 6, 512, m<64KB>
.rept 8; .release T#1; .endr
load 8, 512, n<64KB>
.data N#1[0] 4..67; .data N#1[511] 32708..32771; .data U#1[63] 4033..4096; .data U#8[0] 1..64

.test storage-of-a-faulted-block-is-returned
load 0, 512, t<64KB>; load 2, 512, t<64KB>; load 4, 512, t<64KB>
.rept 3; load 0xfff80, 512, u<64KB>; .fault DataPage 0x100000; .abort; .endr
load 6, 512, u<64KB>
.data U#1[511] 32707..32770; .data T#3[0] 0..63; .data T#1[511] 32706..32769

.test storage-holds-a-full-pool-of-mostly-tiny-tiles
.rept 16; load 0, 1, t<128B>; load 2, 1, u<128B>; load 4, 1, m<128B>; .endr
.rept 10; load 6, 1, n<128B>; .endr
load 8, 64, n<8KB>; load 10, 128, n<16KB>; load 12, 256, n<32KB>
load 14, 512, n<64KB>; load 16, 512, n<64KB>; load 18, 512, n<64KB>
.data T#16[0] 0..63; .data U#16[0] 1..64; .data N#6[63] 4036..4099; .data N#1[511] 32713..32776

.test storage-holds-full-generations-beside-a-full-shared-pool
share 0, 1024, S0<128KB>; BSTOP
share 128, 1024, S1<128KB>; BSTOP
share 2, 512, S0<64KB>; B.ASSEMBLE 1, 0, zero, 0, 128KB; BSTOP
share 4, 512, S1<64KB>; B.ASSEMBLE 1, 0, zero, 0, 128KB; BSTOP
share 6, 512, S0<64KB>; B.ASSEMBLE 0, 1, zero, 512, 0; BSTOP
.data S0[0] 1..64; .data S0[1023] 32707..32770
BSTART.TSTORE U16; B.DIM LB1, 2; .gpr a0 0x80000; B.IOR [a0, a1]; B.IOS S1, mask=1000; BSTOP
.stored 0x80000 U16 64..191
share 8, 512, S1<64KB>; B.ASSEMBLE 0, 1, zero, 512, 0; BSTOP
.data S1[0] 2..65; .data S1[1023] 32708..32771

.test storage-of-a-replaced-register-returns-to-the-pool
share 0, 1, S0<256KB>; BSTOP
share 0, 1, S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; BSTOP
share 2, 1, S1<128KB>; BSTOP
.data S1[0] 1..64

.test storage-of-an-open-generation-serves-a-first-write
share 0, 1, S0<128B>; B.ASSEMBLE 1, 0, zero, 0, 256KB; BSTOP
share 2, 1, S0<128KB>; BSTOP
.data S0[0] 1..64
share 0, 1, S1<128B>; BSTOP; .fault TileLegality; .abort
# A second INIT fails, and discards the generation. That leaves the register's own 128 KiB.
share 0, 1, S0<128B>; B.ASSEMBLE 1, 0, zero, 0, 128B; BSTOP; .fault TileLegality; .abort
share 4, 1, S1<128KB>; BSTOP
.data S1[0] 2..65
share 0, 1, S2<128B>; BSTOP; .fault TileLegality

.test storage-of-replaced-shared-contents-is-reused
share 2, 1024, S1<128KB>; BSTOP
.rept 6; share 0, 1024, S0<128KB>; B.ASSEMBLE 1, 1, zero, 0, 128KB; BSTOP; .endr
.data S0[1023] 65472..65535
BSTART.TSTORE U16; B.DIM LB1, 2; .gpr a0 0x80000; B.IOR [a0, a1]; B.IOS S1, mask=1000; BSTOP
.stored 0x80000 U16 1..128
