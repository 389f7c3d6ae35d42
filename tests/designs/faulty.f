// Wrappers around the example design.
+incdir+.
-F ../../examples/mini/mini.f
faulty_core.sv
wide_core.sv
