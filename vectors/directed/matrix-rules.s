# The rules of the matrix unit. Each test commits a legal block, and breaks one rule at a time in copies of it.
# The prelude loads C as u#3, the 2 x 4 matrix A as u#2 and the 4 x 2 matrix B as u#1. All elements are zero.

.map 0 0x10000 rw
.macro cube type, layout, rows, columns, to=n, size=128B, mask=1111
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE, Null; B.DIM LB0, \columns; B.DIM LB1, \rows
    B.IOT mask=\mask, last, ->\to<\size>; BSTOP
.endm
.macro plain type, rows, columns, size=128B, mask=1111
    BSTART.TLOAD \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.IOT mask=\mask, last, ->n<\size>; BSTOP
.endm
.macro share to, type=FP16, rows=4, columns=2, width=2, layout=NORM
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE, Zero; B.DIM LB0, \columns; B.DIM LB1, \rows; B.DIM LB2, \width
    B.IOS mask=1000, ->\to; BSTOP
.endm
.macro start form=TMATMUL, type=FP16, m=2, n=2, k=4
    BSTART.\form \type; B.DIM LB0, \m; B.DIM LB1, \n; B.DIM LB2, \k
.endm
.macro post quant=0, relu=0, group=0, rowmax=0, groupmax=0, init=0, abs=0, transa=0, transb=0, cscale=0
    B.FPATR \quant, \relu, \group, \rowmax, \groupmax, \init, \abs, \transa, \transb, \cscale
.endm
.macro bind a=u#2, b=u#1, size=128B
    B.IOT \a, \b, mask=1111, last, ->t<\size>; BSTOP
.endm
.macro bind3 first, second, third, to=t, size=128B
    B.IOT \first, \second, mask=1111; B.IOT \third, mask=1111, last, ->\to<\size>; BSTOP
.endm
.macro shared register=S0, a=u#2, mask=1111
    B.IOS \register, mask=\mask; B.IOT \a, mask=\mask, last, ->t<128B>; BSTOP
.endm
.macro rejected fault=TileLegality
    .fault \fault; .abort
.endm
cube FP32, ND2M16, 2, 2, u; cube FP16, ND2M16, 2, 4, u; cube FP16, ND2N8, 4, 2, u

.test matrix-fpatr-is-single-early-and-consistent
post; .fault BundleControl
BSTART.TLOAD FP16; post; rejected BundleControl
start; post; post; rejected BundleControl
start; B.IOR [zero]; post; rejected BundleControl
start; B.IOT u#2, mask=1111; post init=1; rejected BundleControl
start; post init=1; .fault TileLegality; post abs=1; .fault TileLegality; post group=1; .fault TileLegality
post groupmax=1; .fault TileLegality; B.IOT u#2, mask=0000; post; bind; .data T#1[0] 0 0

.test matrix-header-faults-have-an-order
start; B.CATR dr; B.IOT u#2, mask=0000; BSTOP; rejected BundleControl
start; B.IOT u#2, mask=0000; BSTOP
start; B.IOS mask=1111, ->S0<128B>; BSTOP; rejected
start type=FP64; bind; rejected BundleControl
start; post; BSTOP; rejected

.test matrix-types-are-of-one-class
cube S16, ND2N8, 4, 2; cube S32, ND2M16, 2, 2; cube S32, ND2N8, 2, 2
start; B.DATR NORM, S16, Zero; post; bind b=n#3; rejected
start type=S32, k=2; post; bind n#2, n#1; rejected
start; B.DATR NORM, FP64, Zero; post; bind; rejected
start; B.DATR NORM, DTYPE_NONE, Max; post; bind; rejected
start; B.DATR NORM, DTYPE_NONE, Zero, RTZ, sat; post; bind; .data T#1[0] 0 0

.test matrix-bindings-match-the-form
start; post; bind3 u#2, u#1, u#1; rejected
start; post rowmax=1; bind; rejected
start; post; B.IOT u#2, u#1, mask=1111, ->t<128B>; BSTOP; rejected
start; post; B.IOR [a0]; bind; rejected
start k=0; post; bind; rejected
start TGEMV; post; bind; rejected
start; post transb=1; bind; rejected
start n=1; post; bind; rejected
start; post; bind b=u#2; rejected
cube FP16, ND2M32, 33, 4, n, 512B; start m=33; post; bind a=n#1, size=512B; rejected

.test matrix-cooperative-header
share S0<128B>; share S1<128B>; share S2<128B>; cube FP16, ND2M16, 1, 4; cube FP16, ND2M16, 2, 3
start; post; B.IOS S1, mask=1111; B.IOS S2, mask=1111; shared; rejected
start TGEMV, m=1; post; shared a=n#2; rejected
start k=3; post; shared a=n#1; rejected
start m=129; post; shared; rejected
start; post; shared mask=1000; rejected
start; post; B.IOS S0, mask=1000; B.IOT u#2, mask=1111, last, ->t<128B>; BSTOP; rejected
start; post transa=1; shared; rejected
start; post; B.IOS mask=1111, ->S0<128B>; B.ASSEMBLE 1, 1, zero, 0, 128B; B.IOT u#2, mask=1111, last, ->t<128B>
BSTOP; rejected
# Unequal row counts follow the Shared operands' checks, and precede the selectors'.
start m=17, n=4; post; shared; rejected
start m=17; post; shared a=m#1; rejected Unsupported
start; post; shared; .tile T#1 FP32 M16 16x2 2x2 128 1000

.test matrix-shared-input-has-the-stored-shape
share S0<128B>, type=BF16; share S1<128B>, layout=ND2DN; share S2<128B>, rows=3; share S3<128B>, width=4
share S4<256B>, rows=36
start; post; shared S0; rejected
start; post; shared S1; rejected
start; post; shared S2; rejected
start; post; shared S3; rejected
.macro view
    start; post; B.IOS S4, mask=1111; B.SUBVIEW 0, a0, 0, 128B; B.IOT u#2, mask=1111, last, ->t<128B>; BSTOP
.endm
# PE3 has no rows, and its view is still checked.
.gpr a0 1 1 1 0; view; rejected
.gpr a0 1; view; .data pe0 T#1[0] 0 0
start; post; shared S4; .data pe0 T#1[1] 0 0

.test matrix-accumulator-and-c-scale
cube FP32, ND2M16, 2, 2, t; cube U8, ND2M32, 2, 1, t; plain FP32, 1, 2
start TMATMUL.ACC; post; bind3 t#2, u#2, u#1, to=u; rejected
start TMATMUL.ACC; post; bind3 u#3, u#2, u#1, size=256B; rejected
start TMATMUL.ACC; post cscale=1, rowmax=1; B.IOT u#3, u#2, mask=1111, ->m<128B>; bind u#1, t#1; rejected
start TMATMUL.BIAS; post cscale=1; B.IOT u#2, u#1, mask=1111; B.IOT n#1, t#1, mask=1111, last, ->m<128B>; BSTOP
rejected
start TMATMUL.ACC; post quant=1; bind3 t#2, u#2, u#1, to=m, size=256B; .tile M#1 FP16 M16 16x4 2x2 256 1111

.test matrix-words-are-legal-on-every-pe
.macro words quant, slope
    .gpr pe2 a0 \quant; .gpr pe2 a1 \slope; start; post quant=32, relu=2; B.IOR [a0, a1]; bind
.endm
.gpr a0 0x3f800000
words 0, 0; rejected
words 0x7f800000, 0; rejected
words 0x3f801000, 0; rejected
words 0x203f800000, 0; rejected
words 0x3f800000, 0x3ff; rejected
words 0x3f800000, 0x40000; rejected
start; post quant=5; B.IOR [a0]; bind; rejected
words 0x00800000, 0x3fbff; .data T#1[0] 0 0
start; post quant=32, relu=2; bind; .data T#1[0] 0 0

.test matrix-rejects-an-ill-formed-input
.mem 0 U8 0*7 0x40; cube E3M2, ND2N8, 4, 2
start; B.DATR NORM, E3M2, Zero; post; bind b=n#1; rejected

.test matrix-row-max-input-is-not-a-view
cube FP32, ND2M32, 2, 1
start; post rowmax=1, init=1; B.IOT u#2, u#1, mask=1111, ->t<128B>; B.IOT n#1, mask=1111, last, ->t<128B>
B.SUBVIEW 0, zero, 0, 128B; BSTOP; rejected

.test matrix-destinations-fit-their-sizes
cube FP16, ND2N8, 4, 24, n, 512B
start n=24; post; bind b=n#1, size=1KB; rejected TileAllocation
start n=24; post group=1, groupmax=1; B.IOT u#2, n#1, mask=1111, ->t<2KB>; B.IOT mask=1111, last, ->t<128B>; BSTOP
rejected TileAllocation

.test matrix-destinations-fill-the-pool
# These leave one cell on PE3.
.macro fill size
    plain U32, 1, 1, \size, 0001
.endm
fill 64KB; fill 64KB; fill 64KB; fill 32KB; fill 16KB; fill 8KB; fill 4KB; fill 2KB; fill 1KB; fill 512B
start; post; bind size=256B; rejected TileAllocation
start; post rowmax=1; B.IOT mask=1111, ->m<128B>; bind; rejected TileAllocation
start; post; bind; .data T#1[0] 0 0
start; post; bind; rejected TileAllocation
# PE3 has no rows, so it allocates nothing.
share S0<128B>; start; post; shared; .tile T#1 FP32 M16 16x2 2x2 128 1000
