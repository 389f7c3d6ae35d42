// The file list of mini_core. Paths are relative to this file.
+incdir+include
mini_decoder.sv
mini_header.sv
mini_legality.sv
mini_queues.sv
mini_storage.sv
mini_alu.sv
mini_pe.sv
mini_core.sv
