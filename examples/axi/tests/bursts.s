# The cases that axi_core's own burst logic adds. Word n of memory holds n, up to 2047.

.map 0 0x2000 rw
.map 0x2000 0x1000 r
.mem 0 U32 0..2047

.macro load base, columns
    .gpr a0 \base
    BSTART.TLOAD U32; B.DIM LB0, \columns; B.DIM LB2, 1024; B.IOR [a0]
    B.IOT mask=1000, last, ->t<4KB>; BSTOP
.endm

.macro store base
    .gpr a0 \base
    BSTART.TSTORE U32; B.IOR [a0]; B.IOT t#1, mask=1000, last; BSTOP
.endm

.test row-is-split-at-a-4-kib-boundary
load 0xff4, 6
.data T#1[0] 1021..1026
store 0xffc
.stored 0xffc U32 1021..1026

.test row-needs-bursts-of-256-beats
load 0, 1024
store 0x804
.stored 0x804 U32 0..1023

.test second-burst-of-a-store-gets-an-error
load 0, 4
store 0x1ff8
.fault DataPage 0x2000
