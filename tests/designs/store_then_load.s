# A store on PE0, and a load of the same bytes on `load_mask`, while PE0's first write is stalled.
.macro store_then_load load_mask
    .stalls command=0 retire=0 memory=0 latency=0 burst=write pe=0 cycles=200 spread=1 skip=0 every=1 count=1
    .map 0 0x1000 rw
    .mem 0 U32 1..8
    .gpr a0 0x108
    BSTART.TLOAD U32; B.DIM LB0, 2; B.IOT mask=1000, last, ->t<128B>
    BSTART.TSTORE U32; B.IOR [a0]; B.IOT t#1, mask=1000, last
    BSTART.TLOAD U32; B.DIM LB0, 2; B.IOR [a0]; B.IOT mask=\load_mask, last, ->u<128B>
    BSTOP
    .data U#1[0] 1 2
.endm

.test same-pe
store_then_load 1000

.test other-pe
store_then_load 0100
