# The coverage bins that a short random regression misses. Halfword n of memory holds n.

.map 0 0x20000 rw
.mem 0 U16 0..32767

.macro copy_column rows
    .gpr a0 0; .gpr a1 0x10000
    BSTART.TLOAD U16; B.DIM LB0, 1; B.DIM LB1, \rows; B.IOR [a0, a2]; B.IOT mask=1000, last, ->t<64KB>
    BSTART.TSTORE U16; B.IOR [a1, a2]; B.IOT t#1, mask=1000, last; BSTOP
    .release t#1
.endm

# Sixteen commands, with a load, a store, a release, a fault and an abort.
.macro copy_element a, b, c, d
    .gpr a0 \a \b \c \d
    BSTART.TLOAD U16; B.DIM LB0, 1; B.DIM LB1, 1; B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>
    BSTART.TSTORE U16; B.IOR [a1]; B.IOT t#1, mask=1111, last; BSTOP
    .release t#1
    BSTOP; .fault BundleControl; .abort
.endm

.test tall-tiles
.stalls command=0 retire=0 memory=0 latency=0
.gpr a2 2
copy_column 2048; copy_column 4096; copy_column 8192; copy_column 16384; copy_column 32768
.stored 0x10000 U16 0..32767

.test counters-pass-65536
.stalls command=0 retire=0 memory=0 latency=0
.gpr a1 0x10000 0x10002 0x10004 0x10006
.rept 32769
    copy_element 2, 4, 6, 8
    copy_element 10, 12, 14, 16
.endr
.stored 0x10000 U16 5..8
