// Checks the legality of a matrix block, and builds its job. A scan takes one cycle to decode the
// header, and then two for each source: one to look it up and one to check it.
module pto_matrix_rules
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
  import pto_form_pkg::*;
  import pto_shape_pkg::*;
  import pto_window_pkg::*;
  import pto_post_pkg::*;
  import pto_matrix_pkg::*;
  import pto_pkg::*;
#(
  parameter bit FloatUnits = 1'b1
) (
  input  logic                  clk_i,  // gated: runs only while a matrix block is open
  input  logic                  rst_ni,

  /* verilator lint_off UNUSEDSIGNAL */  // each rules module reads only some fields of these inputs
  input  header_t               header_i,
  input  summary_t              summary_i,
  input  resolved_t             resolved_i,
  input  scalars_t [NumPes-1:0] scalars_i,
  input  shared_entry_t         entry_i,  // the register of B.IOS binder_o
  input  tile_t                 view_i,   // the view of the previous cycle's local_i, if it has one
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic [NumPes-1:0]     pes_i,    // the PEs that have rows
  input  tile_t                 local_i,  // the next Local source
  input  outcome_e              view_outcome_i,  // includes the selectors' faults

  input  logic                  scan_i,  // advances the scan
  output logic                  reads_local_o,  // the scan consumes local_i
  output logic [1:0]            binder_o,
  output logic                  scan_ends_o,

  // check_i follows the scan. The outputs below are valid from the next cycle.
  input  logic                  check_i,
  output check_result_t         check_result_o,
  output tile_t [2:1]           maxima_o,  // the destinations after D
  output matrix_job_t           job_o,
  output source_t               sources_o[NumRoles]
);

  typedef enum logic [1:0] {Decode, Lookup, Compare} state_e;

  state_e      state_q;
  role_set_t   shared_roles_q, pending_q;
  role_e       role;
  logic [2:0]  source_q;  // the index of the Local source
  tile_t       parent_q;
  layout_e     layout_q;  // D's layout
  logic        unpublished_q, shared_illegal_q, local_illegal_q;

  assign role          = find_first_role(pending_q);
  assign reads_local_o = state_q == Lookup && !shared_roles_q[role];
  assign scan_ends_o   = state_q == Compare && (pending_q & (pending_q - 1'b1)) == '0;

  // ---------------------------------------------------------------- the header

  /* verilator lint_off UNUSEDSIGNAL */  // bit 3 of the function is always 0
  matrix_function_t form;
  /* verilator lint_on UNUSEDSIGNAL */
  assign form = header_i.block.selector[4:0];

  // Returns LB0, LB1 or LB2. An omitted one is 1.
  function automatic logic [15:0] get_dimension(int index);
    return header_i.has_dim[index] ? header_i.dims[16*index+:16] : 16'd1;
  endfunction

  function automatic logic is_cooperative();
    return header_i.ios.binders != '0;
  endfunction

  // Returns M, the row count of each PE.
  function automatic logic [15:0] count_pe_rows();
    logic [15:0] total = get_dimension(0);
    return !is_cooperative() || total <= 16'd16 ? total : total <= 16'd64 ? 16'd16 : 16'd32;
  endfunction

  function automatic logic has_scale(data_type_e data_type);
    return form.mx && !(data_type inside {TypeFp16, TypeBf16});
  endfunction

  // Returns the accumulator type for an operand of data_type, or TypeFp64 if that type is illegal.
  function automatic data_type_e get_accumulator_type(data_type_e data_type);
    case (data_type)
      TypeFp16, TypeBf16, TypeE4m3, TypeE5m2, TypeE2m1, TypeE1m2: return TypeFp32;
      TypeFp32, TypeTf32, TypeHf32, TypeHif8, TypeE3m2, TypeE2m3: if (!form.mx) return TypeFp32;
      TypeHif4:                                                   if (form.mx) return TypeFp32;
      TypeS16, TypeS8, TypeS4:                                    if (!form.mx) return TypeS32;
      TypeU16, TypeU8, TypeU4:                                    if (!form.mx) return TypeU32;
      default: ;
    endcase
    return TypeFp64;
  endfunction

  // Returns the job, without the fields that depend on the sources or the outcome.
  function automatic matrix_job_t decode_job();
    /* verilator lint_off UNUSEDSIGNAL */  // fpatr.trans_a and fpatr.trans_b are not read
    fpatr_t fpatr = header_i.fpatr;
    /* verilator lint_on UNUSEDSIGNAL */
    matrix_job_t job = '0;
    conversion_t conversion;
    job.a_type = data_type_e'(header_i.block.dtype);
    job.b_type = header_i.has_datr && header_i.datr.dtype != TypeInherit ?
        data_type_e'(header_i.datr.dtype) : job.a_type;
    conversion = get_conversion(fpatr.quant_mode, get_accumulator_type(job.a_type));
    job.post = '{
        conversion: conversion, relu: relu_e'(fpatr.relu_mode),
        round: select_round_mode(conversion, round_mode_e'(header_i.datr.rounding)),
        saturate: header_i.datr.saturate || conversion.shifts,
        copies: fpatr.quant_mode == '0 && fpatr.relu_mode == '0
    };
    job.roles[RoleC]        = form.accumulates;
    job.roles[RoleA]        = 1'b1;
    job.roles[RoleScaleA]   = has_scale(job.a_type);
    job.roles[RoleB]        = 1'b1;
    job.roles[RoleScaleB]   = has_scale(job.b_type);
    job.roles[RoleBias]     = form.bias;
    job.roles[RoleCScale]   = fpatr.c_scale;
    job.roles[RoleRowMaxIn] = fpatr.row_max_init;
    job.roles[RoleQuant]    = conversion.quant == QuantVector;
    job.roles[RoleSlope]    = job.post.relu == ReluVector;
    {job.m, job.n, job.k} = {6'(count_pe_rows()), get_dimension(1), get_dimension(2)};
    job.cooperative = is_cooperative();
    job.pes         = pes_i;
    job.has_ior     = header_i.has_ior;
    job.row_max     = fpatr.row_max;
    job.max_abs     = fpatr.max_abs;
    if (fpatr.group_max) begin
      job.group_width = fpatr.group_code == 4'd1 ? 8'd8 : {fpatr.group_code - 4'd1, 4'd0};
    end
    return job;
  endfunction

  function automatic logic is_ior_legal();
    logic [1:0] word_count =
        2'(job_o.post.conversion.quant == QuantScalar) + 2'(job_o.post.relu == ReluScalar);
    return header_i.ior.destination == '0 && header_i.ior.source >> 5 * word_count == '0;
  endfunction

  // Returns whether the types, operand counts, attributes, dimensions and masks are legal.
  function automatic logic is_header_legal();
    data_type_e acc_type = get_accumulator_type(job_o.a_type);
    logic counts_ok = header_i.iot.last &&
        header_i.iot.sources == 4'($countones(job_o.roles & ~shared_roles_q)) &&
        header_i.ios.binders == 3'($countones(shared_roles_q)) &&
        header_i.iot.destinations == 3'd1 + 3'(job_o.row_max) + 3'(header_i.fpatr.group_max);
    logic datr_ok = {header_i.datr.layout, header_i.datr.canonicalize, header_i.datr.pad,
                     header_i.datr.compare} == '0;
    logic cooperation_ok = !form.gemv && header_i.iot.mask == '1 && header_i.ios.mask == '1 &&
        get_dimension(0) <= 16'd128 && is_power_of_two(job_o.n) && is_power_of_two(job_o.k);
    return acc_type != TypeFp64 && acc_type == get_accumulator_type(job_o.b_type) && counts_ok &&
        is_ior_legal() && datr_ok && summary_i.no_zero_dim &&
        (is_cooperative() ? cooperation_ok : !form.gemv || get_dimension(0) == 16'd1);
  endfunction

  // ---------------------------------------------------------------- the sources

  // A source's required descriptor. `elements` is the length of each line.
  typedef struct packed {
    data_type_e  data_type;
    layout_e     layout;  // of a Local source
    logic [15:0] elements;
  } requirement_t;

  function automatic requirement_t get_scale_requirement(data_type_e data_type);
    if (data_type == TypeHif4) return '{TypeU32, LayoutM32, (job_o.k - 16'd1 >> 6) + 16'd1};
    return '{TypeE8m0, LayoutM32, (job_o.k - 16'd1 >> 5) + 16'd1};
  endfunction

  // Returns the requirement for `role`. The first of C and A may be M16 or M32.
  function automatic requirement_t get_requirement();
    data_type_e acc_type = job_o.post.conversion.acc_type;
    layout_e    own_layout = parent_q.layout == LayoutM16 ? LayoutM16 : LayoutM32;
    case (role)
      RoleC:      return '{acc_type, own_layout, job_o.n};
      RoleA:      return '{job_o.a_type, form.accumulates ? layout_q : own_layout, job_o.k};
      RoleScaleA: return get_scale_requirement(job_o.a_type);
      RoleB:      return '{job_o.b_type, LayoutN8, job_o.k};
      RoleScaleB: return get_scale_requirement(job_o.b_type);
      RoleCScale: return '{TypeU8, LayoutM32, 16'd1};
      RoleQuant, RoleSlope: return '{TypeU64, LayoutNd, 16'd1};
      default:    return '{acc_type, LayoutNd, 16'd1};
    endcase
  endfunction

  // Returns whether the lines of `role` are the columns of its stored tile.
  function automatic logic is_transposed();
    if (!shared_roles_q[role]) return !RowRoles[role] && role != RoleScaleB;
    return RolesA[role] ? header_i.fpatr.trans_a : !header_i.fpatr.trans_b;
  endfunction

  // Returns whether entry_i, or each PE's view of it, has the stored shape rows x cols.
  function automatic logic has_shared_shape(logic [15:0] rows, logic [15:0] cols);
    tile_t      parent = entry_i.current.tile;
    logic [3:0] size_code = header_i.ios.views[binder_o].size;
    logic       ok = count_view_cols(parent, size_code) == cols;
    if (size_code == '0) begin
      return parent.cols == cols && parent.valid_cols == cols && parent.valid_rows >= rows;
    end
    for (int p = 0; p < NumPes; p++) begin
      /* verilator lint_off UNUSEDSIGNAL */  // view.window.first_cell is not read
      view_t view = compute_view(parent, size_code, scalars_i[p].view_cell);
      /* verilator lint_on UNUSEDSIGNAL */
      ok &= view.legal && view.window.rows == rows && view.window.cols == cols;
    end
    return ok;
  endfunction

  // Returns whether the selector of the Local source is the hand number of destination d.
  function automatic logic aliases_destination(int d);
    return d < int'(header_i.iot.destinations) &&
        header_i.iot.selector[source_q] == 6'(header_i.iot.destination[d].hand);
  endfunction

  // Returns whether the rules that are specific to C and to CScale hold for a source of size_code.
  function automatic logic are_role_rules_met(logic [3:0] size_code);
    if (role == RoleC) begin
      return !aliases_destination(0) &&
          (header_i.fpatr.quant_mode != '0 || size_code == header_i.iot.destination[0].size_code);
    end
    return role != RoleCScale ||
        form.accumulates && !form.gemv && job_o.post.conversion.acc_type == TypeFp32 &&
        !aliases_destination(0) && !aliases_destination(1) && !aliases_destination(2);
  endfunction

  // ---------------------------------------------------------------- the destinations

  function automatic tile_t build_result_tile();
    return round_up_to_cells(build_tile(
        resolved_i.name[0], header_i.iot.destination[0].size_code,
        job_o.post.conversion.result_type, layout_q, {16'd0, 16'(job_o.m), job_o.n}));
  endfunction

  // Returns destination d as RowMax or GroupMax.
  function automatic tile_t build_maximum_tile(int d);
    logic [15:0] cols = 16'd1;
    if (d == 2 || !job_o.row_max) cols += (job_o.n - 16'd1) / 16'(job_o.group_width);
    return build_tile(resolved_i.name[d], header_i.iot.destination[d].size_code,
                      job_o.post.conversion.acc_type, LayoutNd, {cols, 16'(job_o.m), cols});
  endfunction

  // ---------------------------------------------------------------- the check result

  // Returns the fault, if any, that has priority over waiting for an unpublished register.
  function automatic outcome_e check_header();
    if (header_i.reduces_dimension) return BundleControl;
    if ((header_i.ios.destinations & ~header_i.ios.assembles) != '0 &&
        !is_power_of_two(16'(header_i.ios.mask))) return TileLegality;
    if (!header_i.has_fpatr) return BundleControl;
    return is_header_legal() ? NoFault : TileLegality;
  endfunction

  // Returns the fault, if any, of the sources' descriptors.
  function automatic outcome_e check_sources();
    if (!FloatUnits && !(is_integer(job_o.a_type) && job_o.post.copies)) return Unsupported;
    if (shared_illegal_q || header_i.ios.destinations != '0 ||
        header_i.fpatr.trans_a && !shared_roles_q[RoleA] ||
        header_i.fpatr.trans_b && !shared_roles_q[RoleB]) return TileLegality;
    if (is_cooperative() && 16'(job_o.m) * 16'($countones(pes_i)) != get_dimension(0)) begin
      return Unsupported;
    end
    if (view_outcome_i != NoFault) return view_outcome_i;
    return local_illegal_q || count_pe_rows() > 16'd32 ||
        job_o.post.conversion.acc_type != get_accumulator_type(job_o.a_type) ? TileLegality
                                                                             : NoFault;
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni || check_i) begin
      state_q  <= Decode;
      binder_o <= '0;
    end else if (scan_i && state_q == Decode) begin
      automatic matrix_job_t job = decode_job();
      automatic logic only_b = header_i.ios.binders == 3'd1 + 3'(job.roles[RoleScaleB]);
      job_o          <= job;
      pending_q      <= job.roles;
      shared_roles_q <= !job.cooperative ? '0 : job.roles & (only_b ? RolesB : RolesA | RolesB);
      layout_q       <= job.m <= 6'd16 ? LayoutM16 : LayoutM32;
      {source_q, unpublished_q, shared_illegal_q, local_illegal_q} <= '0;
      state_q <= Lookup;
    end else if (scan_i && state_q == Lookup) begin
      parent_q <= reads_local_o ? local_i : entry_i.current.tile;
      state_q  <= Compare;
    end else if (scan_i) begin
      automatic requirement_t required = get_requirement();
      automatic logic         shared = shared_roles_q[role];
      automatic logic [15:0]  lines =
          !RowRoles[role] ? job_o.n : shared ? get_dimension(0) : 16'(job_o.m);
      automatic logic [15:0]  rows = is_transposed() ? required.elements : lines;
      automatic logic [15:0]  cols = is_transposed() ? lines : required.elements;
      /* verilator lint_off UNUSEDSIGNAL */  // only some fields of these variables are read
      automatic operand_t     operand = build_operand(parent_q);
      automatic view_request_t request = header_i.views[source_q];
      automatic tile_t        tile = request.size_code != '0 ? view_i : parent_q;
      /* verilator lint_on UNUSEDSIGNAL */
      automatic source_t      source = '{
          name: parent_q.name, shared: shared, transposed: is_transposed(),
          geometry: operand.geometry,
          nibbles: 20'(rows) << compute_log2(cols) << operand.geometry.size - 3'd2, default: '0
      };
      if (shared) begin
        source.view = header_i.ios.views[binder_o].size != '0;
        for (int p = 0; p < NumPes; p++) source.first_cell[p] = scalars_i[p].view_cell[10:0];
        if (!entry_i.published && !header_i.ios.destinations[binder_o]) unpublished_q <= 1'b1;
        if (parent_q.data_type != required.data_type || parent_q.layout != LayoutNd ||
            !has_shared_shape(rows, cols)) shared_illegal_q <= 1'b1;
        job_o.assembled[role] <= entry_i.assembled;
        binder_o <= binder_o + 2'd1;
      end else begin
        source.first_cell[0] = request.offset[10:0];
        if (tile.data_type != required.data_type || tile.layout != required.layout ||
            tile.valid_rows != rows || tile.valid_cols != cols ||
            !are_role_rules_met(tile.size_code)) local_illegal_q <= 1'b1;
        if (role inside {RoleC, RoleA}) layout_q <= required.layout;
        source_q <= source_q + 3'd1;
      end
      sources_o[role] <= source;
      pending_q       <= pending_q & (pending_q - 1'b1);
      state_q         <= Lookup;
    end

    if (check_i) begin
      automatic outcome_e outcome = check_header();
      automatic logic     unpublished = outcome == NoFault && unpublished_q;
      automatic tile_t    destination = build_result_tile();
      automatic logic     fits = resolved_i.capacity_ok && fits_size_code(destination);
      for (int d = 1; d < NumSlots; d++) begin
        automatic tile_t maximum = build_maximum_tile(d);
        maxima_o[d] <= maximum;
        if (d < int'(header_i.iot.destinations)) fits &= contains_valid_region(maximum);
      end
      if (outcome == NoFault && !unpublished) outcome = check_sources();
      // A failed value check has priority over Unsupported and TileAllocation, so a dry run follows
      // those. It checks the Local values only if the sources' descriptors are legal.
      job_o.computes <= outcome == NoFault;
      if (outcome == NoFault && !fits) outcome = TileAllocation;
      check_result_o <= '{
          outcome: outcome, run: !(outcome inside {BundleControl, TileLegality}),
          unpublished: unpublished, destination: destination, dense_cols: '0
      };
    end
  end

endmodule
