// Wrappers that give the example design other memory ports.
+incdir+.
-F ../../examples/mini/mini.f
posted_core.sv
axi_bridge.sv
bridged_core.sv
