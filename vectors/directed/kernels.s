# Real kernels. Each PE works on its own 4x16 block of FP32 inputs, and stores results 256 bytes from its
# neighbour's. tests/suite/kernels.rs compares those results with a scalar computation.

.map 0x1000 0x4000 rw
.gpr a0 0x1000 0x1100 0x1200 0x1300     # the inputs
.gpr s0 0x2000 0x2100 0x2200 0x2300     # first results
.gpr s1 0x3000 0x3100 0x3200 0x3300     # second results
.gpr s2 0x4000 0x4100 0x4200 0x4300     # third results
.gpr x0 64; .gpr x1 16; .gpr x2 4       # strides

.mem 0x1000 FP32  -0.53  -0.79  -0.21  -0.69  -0.87  -0.20   0.84   0.60   0.53  -0.56   0.07  -0.45  -0.65  -0.79  -0.57   0.85
.mem 0x1040 FP32   0.66   0.61   0.60  -0.61  -0.38   0.25   0.46   0.71   0.76  -0.83   0.21   0.34   0.01  -0.64  -0.05  -0.82
.mem 0x1080 FP32   0.87   0.73   0.10  -0.40   0.82   0.14   0.76   0.70   0.02  -0.17   0.20  -0.14  -0.68  -0.39   0.63  -0.91
.mem 0x10c0 FP32  -0.91   0.25  -0.44   0.07  -0.06  -0.31   0.99  -0.61  -0.17  -0.59   0.27  -0.45  -0.29   0.49  -0.36   0.12
.mem 0x1100 FP32   2.43  -2.39  -2.63  -1.63   1.59   0.69  -1.58  -1.01  -1.93  -0.25  -2.74   1.18   2.38   2.73   1.41   2.76
.mem 0x1140 FP32  -2.89  -1.27   2.80   1.65  -0.54   2.66   0.72   1.91  -1.24  -1.85  -0.34  -2.18  -0.71   2.77  -1.01  -2.94
.mem 0x1180 FP32  -2.73  -1.98   1.70  -0.82  -1.26  -2.42   2.89  -0.46  -1.75  -2.64  -2.67  -1.99   1.06  -2.10  -2.75  -0.06
.mem 0x11c0 FP32  -1.51   2.99  -2.27   0.18   1.64  -0.54   2.93  -0.13  -1.55  -0.54  -2.78  -0.47  -1.51   2.34   1.99  -0.01
.mem 0x1200 FP32  -5.62  -2.95  -3.09  -3.50  -3.22   4.44  -4.30  -5.38   5.14   0.78   5.89  -1.16   4.81   1.85   3.49   2.94
.mem 0x1240 FP32  -0.07  -4.89  -3.47   4.49   4.80   5.09  -1.96   1.88   3.59   1.71   3.78   0.34   1.86   2.23  -2.78   5.07
.mem 0x1280 FP32   5.48  -5.11   5.65   5.54   2.02  -5.47   4.79  -4.47   5.62   2.01  -5.27  -3.99   1.62   0.83   2.96   5.13
.mem 0x12c0 FP32  -3.38  -5.96   5.07  -5.84   4.52  -4.61   3.72   3.40   4.53   0.61   4.54  -3.58   2.06  -2.03   4.70   3.28
.mem 0x1300 FP32  -0.51   0.48  -8.52  -8.38   1.70  -0.20   6.56   1.95  -6.50  -2.47   4.82   0.41  -8.81   6.08   5.90  -7.47
.mem 0x1340 FP32   0.78  -2.14   5.17  -3.40  -4.79  -0.24   8.39  -7.29  -6.94   2.18   6.94   0.22  -1.19   6.44   4.98  -7.80
.mem 0x1380 FP32   6.86  -5.47  -3.56   6.06  -1.40   5.37  -5.99   6.74  -5.83  -6.31  -0.10  -2.91   0.75   7.27   3.79  -8.90
.mem 0x13c0 FP32  -3.39   0.81  -0.24   3.88  -0.28  -7.64  -4.58   6.26  -2.58   4.80   8.74   2.28   3.18   1.97  -3.36   7.43

# One block on four rows. A tile of 16 columns takes 512 bytes, and a tile of one 128.
.macro op operation, sources, to=t<512B>, columns=16, type=FP32, with=
    BSTART.TEPL \operation, \type; \with; C.B.DIMI \columns, ->lb0; C.B.DIMI 4, ->lb1
    B.IOT \sources, mask=1111, last, ->\to
.endm
.macro scalar operation, source, value, to=t<512B>, columns=16
    op \operation, \source, \to, \columns, with=B.IOR [a7]; .gpr a7 FP32 \value; BSTOP
.endm
.macro load base, stride, to, columns=16, rows=4, type=FP32
    BSTART.TLOAD \type; C.B.DIMI \columns, ->lb0; C.B.DIMI \rows, ->lb1; B.IOR [\base, \stride]
    B.IOT mask=1111, last, ->\to
.endm
.macro store source, base, stride, type=FP32
    BSTART.TSTORE \type; B.IOR [\base, \stride]; B.IOT \source, mask=1111, last; BSTOP
.endm

load a0, x0, n<512B>    # N#1 is x

.test kernel-softmax
op TROWMAX, n#1, u<128B>
op TROWEXPANDEXPDIF, n#1 u#1
op TROWSUM, t#1, u<128B>
op TROWEXPANDDIV, t#1 u#1
store t#1, s0, x0; .flags NX

.test kernel-rmsnorm
.gpr a1 0x1400; .mem 0x1400 FP32 0.97 1.41 0.81 1.37 1.29 1.11 0.94 0.64 1.27 0.86 1.16 0.63 0.58 0.64 1.31 0.68
load a1, x0, m<512B>, rows=1    # the weights
op TMUL, n#1 n#1
op TROWSUM, t#1, u<128B>
scalar TMULS, u#1, 0.0625, u<128B>, 1
scalar TADDS, u#1, 1e-5, u<128B>, 1
op TRSQRT, u#1, u<128B>, 1
op TROWEXPANDMUL, n#1 u#1
op TCOLEXPANDMUL, t#1 m#1
store t#1, s0, x0; .flags NX

.test kernel-gelu
# The tanh form, as x / (1 + exp(-2u)) with u = sqrt(2 / pi) * (x + 0.044715 x^3).
op TMUL, n#1 n#1
scalar TMULS, t#1, -0.0713548163
scalar TADDS, t#1, -1.5957691216
op TMUL, t#1 n#1
op TEXP, t#1
scalar TADDS, t#1, 1
op TDIV, n#1 t#1
store t#1, s0, x0; .flags NX

.test kernel-online-softmax
# One step: updates, from x, each row's running maximum m and running sum l.
.gpr a1 0x1400 0x1410 0x1420 0x1430; .mem 0x1400 FP32 1.78 0.62 1.07 0.57 3.50 0.02 2.06 5.58 1.17 7.44 3.11 2.77 -1.34 -1.40 17.00 14.63
.gpr a2 0x1500 0x1510 0x1520 0x1530; .mem 0x1500 FP32 7.41 7.46 8.63 2.27 5.67 4.96 5.59 8.50 7.08 8.75 1.93 6.21 6.40 6.96 5.94 7.65
load a1, x2, m<128B>, 1; load a2, x2, m<128B>, 1     # M#2 is m, M#1 is l
op TROWMAX, n#1, u<128B>
op TMAX, u#1 m#2, u<128B>, 1;         store u#1, s1, x2     # the new m
op TROWEXPANDEXPDIF, n#1 u#1;         store t#1, s0, x0     # the weights of x
op TROWEXPANDEXPDIF, m#2 u#1, u<128B>, 1                    # rescales l
op TROWSUM, t#1, u<128B>
BSTART.VEC TFMA, FP32; C.B.DIMI 1, ->lb0; C.B.DIMI 4, ->lb1
B.IOT m#1, u#2, mask=1111; B.IOT u#1, mask=1111, last, ->u<128B>
store u#1, s2, x2; .flags NX                                # the new l

.test kernel-int8-quantise
# Each PE has its own scale and zero point; the last one's range is too narrow, so it saturates.
.gpr a1 FP32 100 32 16 20; .gpr a2 0 -5 10 3; .gpr a3 FP32 0.01 0.03125 0.0625 0.05
op TQUANT, n#1, t<128B>, with=B.DATR S8 RNE sat; B.IOR [a1, a2]
store t#1, s0, x1, S8
op TDEQUANT, t#1, type=S8, with=B.DATR FP32; B.IOR [a3, a2]
store t#1, s1, x0

.test kernel-top-k
# Sorts each row in descending order, then reloads its first four values and their indices.
.gpr a1 1
BSTART.SFU TSORT, FP32; C.B.DIMI 16, ->lb0; B.IOR [a1]
B.IOT n#1, mask=1111, ->t<512B>; B.IOT mask=1111, last, ->u<512B>
store t#1, s2, x0;      load s2, x0, t<128B>, 4;           store t#1, s0, x1
store u#1, s2, x0, U32; load s2, x0, u<128B>, 4, type=U32; store u#1, s1, x1, U32
.flags none
