# The benchmark's kernel: softmax over the rows of a 16x64 FP32 tile on each PE, repeated 100 times.
.map 0x10000 0x10000 rw
.mem 0x10000 S32 -2048..2047
.gpr a0 0x10000 0x11000 0x12000 0x13000
.gpr a1 0x18000 0x19000 0x1a000 0x1b000
.gpr a2 256
.gpr a3 FP32 0.0731

.macro block operation, sources, to, columns=64, type=FP32, with=
    BSTART.TEPL \operation, \type; \with; C.B.DIMI \columns, ->lb0; C.B.DIMI 16, ->lb1
    B.IOT \sources, mask=1111, last, ->\to
.endm

# The inputs, in N#1.
BSTART.TLOAD S32; C.B.DIMI 64, ->lb0; C.B.DIMI 16, ->lb1; B.IOR [a0, a2]; B.IOT mask=1111, last, ->m<4KB>
block TCVT, m#1, m<4KB>, type=S32, with=B.DATR FP32
block TMULS, m#1, n<4KB>, with=B.IOR [a3]

.rept 100
    block TROWMAX, n#1, u<128B>
    block TROWEXPANDEXPDIF, n#1 u#1, t<4KB>
    block TROWSUM, t#1, u<128B>
    block TROWEXPANDDIV, t#1 u#1, t<4KB>
    BSTART.TSTORE FP32; B.IOR [a1, a2]; B.IOT t#1, mask=1111, last; BSTOP
    .release T#1; .release T#1; .release U#1; .release U#1
.endr
