arithmetic.vlt
../../rtl/arith/pto_arith_pkg.sv
../../rtl/arith/pto_number_pkg.sv
../../rtl/arith/pto_round_pkg.sv
fma_pkg.sv
fma_unit.sv
