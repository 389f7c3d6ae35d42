# The stimulus for fault injection: a load that faults and is restarted, two operations on three PEs,
# and a store.
.test sum
.stalls command=20 retire=50 memory=50 latency=3
.map 0x1000 0x100 rw
.mem 0x1000 U32 100..163
.gpr a0 0x5000
.gpr a1 0x1080 0x10a0 0x10c0 0x10e0
BSTART.TLOAD U32
C.B.DIMI 3, ->lb0
C.B.DIMI 2, ->lb1
C.B.DIMI 4, ->lb2
B.IOR [a0]
B.IOT mask=1110, last, ->t<128B>
BSTOP
.fault DataPage 0x5000
.gpr a0 0x1000 0x1010 0x1020 0x1030
BSTART.VEC TADD, U32
C.B.DIMI 3, ->lb0
C.B.DIMI 2, ->lb1
C.B.DIMI 4, ->lb2
B.IOT t#1, t#1, mask=1110, last, ->u<128B>
BSTART.VEC TSUB, U32
.data pe2 U#1[0] U32 216 218 220
C.B.DIMI 3, ->lb0
C.B.DIMI 2, ->lb1
C.B.DIMI 4, ->lb2
B.IOT u#1, t#1, mask=1110, last, ->m<128B>
BSTART.TSTORE U32
B.IOR [a1]
B.IOT m#1, mask=1110, last
BSTOP
.stored 0x1080 U32 100 101 102

# This test has no TADD or TSUB, so a fault that is injected into those does not affect it.
.test bystander
BSTART.STD FALL
