# Transfers with large strides, or with rows that cross memory beats. Word n of memory holds n, up to 1023.

.map 0 0x1000 rw
.mem 0 U32 0..1023

.macro load base, stride, columns, rows
    .gpr a0 \base; .gpr a1 \stride
    BSTART.TLOAD U32; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, 32; B.IOR [a0, a1]
    B.IOT mask=1111, last, ->t<1KB>; BSTOP
.endm

.test stride-may-step-over-unmapped-memory
.map 0x2000 0x1000 r
.mem 0x2000 U32 70 71
load 0, 0x2000, 2, 2
.data T#1[0] 0 1 / 70 71

.test stride-takes-the-last-element-just-past-the-end
load 0xe84, 0x80, 31, 3
.data T#1[2] 993..1023
load 0xe84, 0x80, 32, 3
.fault DataPage 0x1000

.test stride-of-a-mebibyte-leaves-mapped-memory
load 0, 0x100000, 2, 2
.fault DataPage 0x100000

.test strides-that-sum-to-a-mebibyte-leave-mapped-memory
load 0, 0x40000, 2, 5
.fault DataPage 0x40000

.test strides-that-sum-to-zero-leave-mapped-memory
load 0, 0x8000000000000000, 2, 3
.fault DataPage 0x8000000000000000

.test stride-realigns-only-the-second-row
load 2, 130, 2, 2
.fault DataAlignment 2

.test stride-misaligns-only-the-middle-row
load 0, 130, 2, 3
.fault DataAlignment 130

.test stride-starts-each-row-elsewhere-in-a-beat
load 4, 140, 30, 4
.data T#1[0] 1..30 / 36..65 / 71..100 / 106..135
