# The results of the matrix unit. Each source is loaded from address 0 into U, so the last one loaded is u#1.

.map 0 0x10000 rw
.macro cube type, layout, rows, columns, values, size=128B, mask=1111
    .mem 0 \type \values
    BSTART.TLOAD \type; B.DATR \layout, DTYPE_NONE, Null; B.DIM LB0, \columns; B.DIM LB1, \rows
    B.IOT mask=\mask, last, ->u<\size>; BSTOP
.endm
.macro plain type, rows, columns, values
    .mem 0 \type \values
    BSTART.TLOAD \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.IOT mask=1111, last, ->u<128B>; BSTOP
.endm
.macro share to, type, rows, columns, values
    .mem 0 \type \values
    BSTART.TLOAD \type; B.DIM LB0, \columns; B.DIM LB1, \rows; B.IOS mask=1000, ->\to; BSTOP
.endm
.macro start form, type, m, n, k
    BSTART.\form \type; B.DIM LB0, \m; B.DIM LB1, \n; B.DIM LB2, \k
.endm
.macro post quant=0, relu=0, group=0, rowmax=0, groupmax=0, init=0, abs=0, transa=0, transb=0, cscale=0
    B.FPATR \quant, \relu, \group, \rowmax, \groupmax, \init, \abs, \transa, \transb, \cscale
.endm
.macro two size=128B, mask=1111
    B.IOT u#2, u#1, mask=\mask, last, ->t<\size>; BSTOP
.endm
.macro three size=128B
    B.IOT u#3, u#2, mask=1111; B.IOT u#1, mask=1111, last, ->t<\size>; BSTOP
.endm
.macro four size=128B
    B.IOT u#4, u#3, mask=1111; B.IOT u#2, u#1, mask=1111, last, ->t<\size>; BSTOP
.endm
.macro inputs
    cube FP16, ND2M16, 2, 3, 1 2 3 4 5 6; cube FP16, ND2N8, 3, 2, 7 8 9 10 11 12
.endm
# Makes the accumulators of a TGEMV with K = 1 equal to the values.
.macro accumulators count, values
    cube FP32, ND2M16, 1, 1, 1; cube FP32, ND2N8, 1, \count, \values
.endm
# The products 2^24, 1, 1 and -2^24.
.macro cancelling
    cube FP32, ND2M16, 1, 4, 16777216 1 1 -16777216, 256B; cube FP32, ND2N8, 4, 1, 1*4
    start TGEMV, FP32, 1, 1, 4; post; two
.endm
# -(1 + 2^-11) + (1 + 2^-12)^2 = 2^-24, which is the tie that rounding the product discards.
.macro square
    cube FP32, ND2M16, 1, 1, 0xbf801000; cube FP32, ND2M16, 1, 1, 0x3f800800; cube FP32, ND2N8, 1, 1, 0x3f800800
    start TGEMV.ACC, FP32, 1, 1, 1; post; three
.endm

.test matrix-product-with-bias-and-accumulator
inputs; start TMATMUL, FP16, 2, 2, 3; post; two
.tile T#1 FP32 M16 16x2 2x2 128 1111; .data T#1[0] FP32 58 64 / 139 154; .flags none
plain FP32, 1, 2, 100 -100; start TMATMUL.BIAS, FP16, 2, 2, 3; post; three
.data T#1[0] FP32 158 -36 / 239 54
start TMATMUL.ACC, FP16, 2, 2, 3; post; B.IOT t#1, u#3, mask=1111; B.IOT u#2, mask=1111, last, ->m<128B>; BSTOP
.data M#1[0] FP32 216 28 / 378 208

.test matrix-integers-extend-by-their-types-and-wrap
cube S32, ND2M32, 1, 1, 2147483647; cube S8, ND2M32, 1, 2, -128 127; cube S16, ND2N8, 2, 1, -2 -1
start TGEMV.ACC, S8, 1, 1, 2; B.DATR NORM, S16, Zero; post; three
.tile T#1 S32 M32 32x1 1x1 128 1111; .data T#1[0] 0x80000080; .flags none

.test matrix-c-scale-divides-each-row-of-c
cube FP32, ND2M16, 2, 2, 8 16 8 16; inputs; cube U8, ND2M32, 2, 1, 1 3
start TMATMUL.ACC, FP16, 2, 2, 3; post cscale=1; four
.data T#1[0] FP32 62 72 / 140 156

.test matrix-scale-applies-to-each-group-of-32
cube E4M3, ND2M16, 1, 33, 1*33, 1KB; cube E8M0, ND2M32, 1, 2, 0x80 0x7e
cube E4M3, ND2N8, 33, 1, 1*33, 512B; cube E8M0, ND2M32, 1, 2, 0x7f 0x82
start TGEMVMX, E4M3, 1, 1, 33; post; four
.data T#1[0] FP32 68

.test matrix-scale-is-exact-and-ff-is-a-quiet-nan
# 448 * 2^127 is not an FP32 number, and 448 * 2^127 * 2 * 2^-127 is.
cube E4M3, ND2M16, 2, 1, 448 0; cube E8M0, ND2M32, 2, 1, 0xfe 0xff; cube E4M3, ND2N8, 1, 1, 2; cube E8M0, ND2M32, 1, 1, 0x00
start TMATMULMX, E4M3, 2, 1, 1; post; four
.data T#1[0] FP32 896 / 0x7fc00000; .flags none

.test matrix-hif4-scale-has-three-levels
# The word gives 1.5 * 2 * 2 to positions 0 to 3, and twice that to positions 4 to 7.
.mem 0 0x44444444
BSTART.TLOAD HiF4X2; B.DIM LB0, 8; B.IOS mask=1000, ->S0<128B>; BSTOP
share S1<128B>, U32, 1, 1, 0x201c6; share S2<128B>, FP16, 8, 1, 1*8
start TMATMULMX, HiF4X2, 1, 1, 8; B.DATR NORM, FP16, Zero; post
B.IOS S0, mask=1111; B.IOS S1, mask=1111; B.IOS S2, mask=1111; B.IOT mask=1111, last, ->t<128B>; BSTOP
.tile T#1 FP32 M16 16x2 1x1 128 1000; .data pe0 T#1[0] FP32 72

.test matrix-cooperative-block-splits-its-rows
share S0<128B>, U8, 96, 1, 0..95; share S1<128B>, U8, 2, 1, 1 2
.macro cooperative rows, size
    start TMATMUL, U8, \rows, 2, 1; post transb=1
    B.IOS S0, mask=1111; B.IOS S1, mask=1111; B.IOT mask=1111, last, ->t<\size>; BSTOP
.endm
cooperative 32, 128B; .tile T#1 U32 M16 16x2 16x2 128 1100; .data pe0 T#1[15] 15 30; .data pe1 T#1[0] 16 32
cooperative 96, 256B; .tile T#1 U32 M32 32x2 32x2 256 1110; .data pe1 T#1[0] 32 64; .data pe2 T#1[31] 95 190
cooperative 17, 128B; .fault Unsupported; .abort
cooperative 80, 256B; .fault Unsupported; .abort
cooperative 5, 128B; .tile T#1 U32 M16 16x2 5x2 128 1000

.test matrix-waits-for-an-unpublished-input
cube U8, ND2M16, 1, 1, 3
# The header is checked before the wait, and the selectors after it.
start TMATMUL, U8, 1, 1, 3; post; B.IOS S0, mask=1111; B.IOT u#1, mask=1111, last, ->t<128B>; BSTOP
.fault TileLegality; .abort
start TMATMUL, U8, 1, 1, 1; post; B.IOS S0, mask=1111; B.IOT u#2, mask=1111, last, ->t<128B>; BSTOP
post; .fault BundleControl; .abort
share S0<128B>, U8, 1, 1, 5
start TMATMUL, U8, 1, 1, 1; post; B.IOS S0, mask=1111; B.IOT u#1, mask=1111, last, ->t<128B>; BSTOP
.data pe0 T#1[0] 15

.test matrix-reductions-precede-the-activation
cube FP16, ND2M16, 1, 1, 1; cube FP16, ND2N8, 1, 10, 1 -9 3 4 5 6 7 2 -3 -4, 256B; plain FP32, 1, 1, 8
start TGEMV, FP16, 1, 10, 1; post relu=1, group=1, rowmax=1, groupmax=1, init=1
B.IOT u#3, u#2, mask=1111, ->t<1KB>; B.IOT u#1, mask=1111, ->t<128B>; B.IOT mask=1111, last, ->t<128B>; BSTOP
.data T#3[0] FP32 1 0 3 4 5 6 7 2 0 0; .data T#2[0] FP32 8
.tile T#1 FP32 ND 16x2 1x2 128 1111; .data T#1[0] FP32 7 -3
start TGEMV, FP16, 1, 10, 1; post group=1, groupmax=1, abs=1
B.IOT u#3, u#2, mask=1111, ->t<1KB>; B.IOT mask=1111, last, ->m<128B>; BSTOP
.data M#1[0] FP32 9 4

.test matrix-conversion-to-floats
accumulators 3, 2049 2051 65520
start TGEMV, FP32, 1, 3, 1; post quant=1; two; .data T#1[0] FP16 2048 2052 inf; .flags OF NX
start TGEMV, FP32, 1, 3, 1; B.DATR NORM, DTYPE_NONE, Zero, sat; post quant=1; two; .data T#1[0] FP16 2048 2052 65504
# E4M3 overflows above 448, and has no -0 after an underflow.
accumulators 2, 449 -0.0001; .gpr a0 0x3f800000
start TGEMV, FP32, 1, 2, 1; post quant=26; B.IOR [a0]; two; .data T#1[0] 0x7f 0x00; .flags OF UF NX

.test matrix-conversion-clamps-before-the-offset
# The scale is 1/2, and the offset 3.
accumulators 4, 5 7 -1000 300; .gpr a0 0x603f000000
start TGEMV, FP32, 1, 4, 1; post quant=24; B.IOR [a0]; two; .data T#1[0] S8 5 7 3 -103; .flags OF NX
start TGEMV, FP32, 1, 4, 1; B.DATR NORM, DTYPE_NONE, Zero, sat; post quant=24; B.IOR [a0]; two
.data T#1[0] S8 5 7 -128 127

.test matrix-shift-floors-and-clamps
cube S16, ND2M16, 1, 1, 255; cube S16, ND2N8, 1, 4, 1000 -1000 1 -1; .gpr a0 0x100000000
start TGEMV, S16, 1, 4, 1; post quant=13; B.IOR [a0]; two; .data T#1[0] S16 32767 -32768 63 -64; .flags OF NX

.test matrix-slope-replaces-the-scale
accumulators 2, 3 -3; plain U64, 1, 2, 0x40000000 0x40800000; plain U64, 1, 2, 0 0x1f800
start TGEMV, FP32, 1, 2, 1; post quant=33, relu=3; four; .data T#1[0] FP16 6 -1.5; .flags none

.test matrix-reads-views
# A is columns 4 and 5 of its parent, and B is column 8 of its own.
cube FP16, ND2M16, 1, 6, 1 2 3 4 5 6, 256B; cube FP16, ND2N8, 2, 9, 1 2 3 4 5 6 7 8 9 0*8 10, 256B
start TGEMV, FP16, 1, 1, 2; post; B.IOT u#2, u#1, mask=1111, last, ->t<128B>
B.SUBVIEW 0, zero, 1, 128B; B.SUBVIEW 1, zero, 1, 128B; BSTOP; .data T#1[0] FP32 105

.test matrix-sequential-rounds-each-step-ordered
square; .data T#1[0] 0x33800000; .flags none
cancelling; .data T#1[0] FP32 0; .flags NX

.test matrix-unfused-rounds-each-product
.model accumulation=unfused
square; .data T#1[0] FP32 0; .flags NX

.test matrix-grouped-rounds-each-group
.model accumulation=grouped:2
cancelling; .data T#1[0] FP32 1; .flags NX

.test matrix-grouped-is-exact-within-a-group
.model accumulation=grouped:4
cancelling; .data T#1[0] FP32 2; .flags none

.test matrix-large-tiles
# A[m][k] = m + k and B[k][n] = k + n, so D[m][n] = 128 m n + 8128 (m + n) + 690880.
.mem 0 U8 0..255; .gpr a1 1
BSTART.TLOAD U8; B.DATR ND2M32, DTYPE_NONE, Null; B.DIM LB0, 128; B.DIM LB1, 32; B.IOR [zero, a1]
B.IOT mask=0100, last, ->u<4KB>
BSTART.TLOAD U8; B.DATR ND2N8, DTYPE_NONE, Null; B.DIM LB0, 64; B.DIM LB1, 128; B.IOR [zero, a1]
B.IOT mask=0100, last, ->u<8KB>
start TMATMUL, U8, 32, 64, 128; post; two 8KB, 0100
.tile T#1 U32 M32 32x64 32x64 8192 0100
.data pe1 T#1[0] 690880 699008 707136 715264 723392 731520 739648 747776 755904 764032 772160 780288 788416 796544 804672 812800 820928 829056 837184 845312 853440 861568 869696 877824 885952 894080 902208 910336 918464 926592 934720 942848 950976 959104 967232 975360 983488 991616 999744 1007872 1016000 1024128 1032256 1040384 1048512 1056640 1064768 1072896 1081024 1089152 1097280 1105408 1113536 1121664 1129792 1137920 1146048 1154176 1162304 1170432 1178560 1186688 1194816 1202944
.data pe1 T#1[31] 942848 954944 967040 979136 991232 1003328 1015424 1027520 1039616 1051712 1063808 1075904 1088000 1100096 1112192 1124288 1136384 1148480 1160576 1172672 1184768 1196864 1208960 1221056 1233152 1245248 1257344 1269440 1281536 1293632 1305728 1317824 1329920 1342016 1354112 1366208 1378304 1390400 1402496 1414592 1426688 1438784 1450880 1462976 1475072 1487168 1499264 1511360 1523456 1535552 1547648 1559744 1571840 1583936 1596032 1608128 1620224 1632320 1644416 1656512 1668608 1680704 1692800 1704896

.test matrix-longest-rows
cube U8, ND2M16, 1, 4096, 255*4096, 64KB, 0001; cube U8, ND2N8, 4096, 1, 3*4096, 32KB, 0001
start TGEMV, U8, 1, 1, 4096; post; two 128B, 0001; .data pe3 T#1[0] 3133440
cube U8, ND2M16, 1, 1, 1, 128B, 0001; cube U16, ND2N8, 1, 1024, 0..1023, 16KB, 0001
start TGEMV, U8, 1, 1024, 1; B.DATR NORM, U16, Zero; post; two 64KB, 0001; .data pe3 T#1[0] 0..1023
