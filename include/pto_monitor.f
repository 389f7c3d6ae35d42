// The passive checker. Link it with libpto_cosim.so.
+incdir+../vectors/bench
pto_model_pkg.sv
pto_monitor.sv
