// The PTO reference model, through the DPI. pto_model.h documents each function.
package pto_model_pkg;
  typedef enum int {PtoNone, PtoRead, PtoWrite, PtoReadWrite} pto_permission_e;
  typedef enum int {PtoInstruction, PtoGprWrite, PtoRelease, PtoAbort, PtoReset} pto_kind_e;

  // The expected ret_*_o values, zero-extended: the members of pto_retire in reverse order.
  typedef struct packed {
    bit [31:0]  fields;
    bit [31:0]  form;
    bit [255:0] dest;
    bit [31:0]  block;
    bit [31:0]  flags;
    bit [31:0]  commit;
    bit [63:0]  address;
    bit [31:0]  outcome;
  } pto_retire_t;

  import "DPI-C" function chandle pto_new();
  import "DPI-C" function chandle pto_new_configured(int version, string config_path);
  import "DPI-C" function void pto_free(chandle model);
  import "DPI-C" function int pto_map(
      chandle model, longint unsigned base, longint unsigned size, int permission);
  import "DPI-C" function int pto_memory(
      chandle model, longint unsigned address, byte unsigned mask, inout longint unsigned data);
  import "DPI-C" function int pto_step(
      chandle model, int kind, int arg, longint unsigned data, output pto_retire_t retire);
  import "DPI-C" function int pto_third_dest(chandle model, output bit [127:0] descriptor);
  import "DPI-C" function int pto_peek(
      chandle model, int tile, int pe, int offset, output bit [127:0] descriptor,
      output longint unsigned data, output longint unsigned defined);
  import "DPI-C" function string pto_error();

  // The passive checker, which pto_monitor calls.
  import "DPI-C" function chandle pto_checker_new(
      int version, int beat_bytes, int ports, string config_path, string dump_path);
  import "DPI-C" function void pto_checker_free(chandle handle);
  import "DPI-C" function int pto_check_record(chandle handle, string record);
  import "DPI-C" function int pto_check_finish(chandle handle, longint unsigned cycle);
  import "DPI-C" function string pto_checker_summary(chandle handle);
endpackage
