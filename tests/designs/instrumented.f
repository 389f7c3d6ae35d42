// A wrapper that observes how the example design is simulated.
+incdir+.
-F ../../examples/mini/mini.f
instrumented_core.sv
