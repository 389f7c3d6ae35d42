arithmetic.vlt
../../rtl/arith/pto_arith_pkg.sv
../../rtl/arith/pto_number_pkg.sv
../../rtl/arith/pto_round_pkg.sv
../../rtl/matrix/pto_dot_pkg.sv
../../rtl/matrix/pto_dot_step.sv
