// The file list of axi_core, which shares its decoder, queues, storage and ALU with mini_core.
+incdir+../mini/include
../mini/mini_decoder.sv
../mini/mini_header.sv
../mini/mini_legality.sv
../mini/mini_queues.sv
../mini/mini_storage.sv
../mini/mini_alu.sv
axi_arbiter.sv
axi_pe.sv
axi_core.sv
