// The standalone testbench. Paths are relative to this file.
+incdir+.
pto_bench_vectors.sv
pto_bench_memory.sv
pto_bench_stalls.sv
pto_bench.sv
