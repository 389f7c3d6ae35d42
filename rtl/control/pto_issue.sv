// Builds each datapath job, and holds job_o until job_ready_i.
module pto_issue
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_op_pkg::*;
  import pto_shape_pkg::*;
  import pto_pkg::*;
(
  input  logic                  clk_i,
  input  logic                  rst_ni,

  // issue_i must be IssueNone unless job_valid_o is low or job_ready_i is high.
  input  issue_e                issue_i,
  input  logic [7:0]            tag_i,

  // the fields that only the legality check needs are not read
  /* verilator lint_off UNUSEDSIGNAL */
  input  header_t               header_i,
  input  summary_t              summary_i,
  input  resolved_t             resolved_i,
  input  scalars_t [NumPes-1:0] scalars_i,
  input  check_result_t         check_result_i,
  input  shared_entry_t         entry_i,
  input  tile_entry_t           written_i,
  input  tile_entry_t           released_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic [NumPes-1:0]     local_pes_i,
  input  tile_t [2:1]           maxima_i,  // the destinations after D of a matrix block
  input  tile_t                 shared_source_i,
  input  window_t [NumPes-1:0]  window_i,

  output logic                  job_valid_o,
  input  logic                  job_ready_i,
  output job_t                  job_o,
  output padding_e              padding_o  // the padding state of the Local destination
);

  localparam logic [63:0] DefaultScale = 64'h3f80_0000;
  localparam logic [63:0] DefaultSortWidth = 64'd32;

  // Returns the default stride in bytes. It uses the BSTART's type, even if B.DATR changes the
  // tile's type.
  function automatic logic [63:0] compute_dense_stride();
    return 64'(count_bytes(20'(check_result_i.dense_cols),
                           get_size_log2(data_type_e'(header_i.block.dtype))));
  endfunction

  // Returns the scalar operands of `pe`: B.IOR's values, or the operation's defaults and header
  // fields.
  function automatic pe_operands_t get_pe_operands(logic [1:0] pe);
    pe_operands_t o = '{x: scalars_i[pe].x, y: scalars_i[pe].y, window: window_i[pe]};
    logic [63:0] lb0 = 64'(header_i.dims.valid_cols);
    case (summary_i.operation.schema)
      SchemaLoad, SchemaStore:          if (!header_i.has_ior) o.y = compute_dense_stride();
      SchemaPrefetch:                   if (!header_i.has_ior) o.y = 64'(check_result_i.dense_cols);
      SchemaQuantize, SchemaDequantize: if (!header_i.has_ior) o.x = DefaultScale;
      SchemaExtract, SchemaInsert:      {o.x, o.y} = {lb0, 64'(header_i.dims.valid_rows)};
      SchemaHistogram:                  o.x = 64'(header_i.datr.pad);
      SchemaSort:                       o.y = lb0 != '0 ? lb0 : DefaultSortWidth;
      default: ;
    endcase
    return o;
  endfunction

  function automatic pad_e get_pad_value();
    logic pads = header_i.block.kind == BlockTepl ?
        header_i.block.selector[6:5] != 2'd3 || summary_i.operation.schema == SchemaExtract :
        is_cube(summary_i.layout) || summary_i.route == RouteIndexed;
    return pads && header_i.has_datr ? pad_e'(header_i.datr.pad) : PadNull;
  endfunction

  function automatic logic has_shared_source();
    return summary_i.route == RouteShared && !check_result_i.destination.shared;
  endfunction

  function automatic padding_e get_source_padding();
    return has_shared_source() ? entry_i.current.padding : resolved_i.padding;
  endfunction

  function automatic padding_e get_destination_padding();
    padding_e padding;
    case (summary_i.operation.schema)
      SchemaScatter, SchemaMemoryGather, SchemaMaskedGather, SchemaCompareSwap: begin
        padding = PaddingDefined;
      end
      SchemaInsert, SchemaMove, SchemaPeerMove: padding = get_source_padding();
      default: padding = get_pad_value() == PadNull ? PaddingUndefined : PaddingDefined;
    endcase
    return padding;
  endfunction

  always_ff @(posedge clk_i) begin
    if (job_ready_i) job_valid_o <= 1'b0;

    if (issue_i != IssueNone) begin
      job_valid_o <= 1'b1;
      job_o.tag <= tag_i;
      job_o.pes <= 4'b0001;  // PE0 runs the jobs that allocate or free Shared tiles
      job_o.last_slot <= '0;
      job_o.dry_run <= 1'b0;
      job_o.view <= 1'b0;
      job_o.check_defined <= 1'b0;
      job_o.in_place <= 1'b0;
      job_o.first_cell <= '0;
      job_o.quarters <= 1'b0;

      case (issue_i)
        IssueBlock: begin
          job_o.kind <= summary_i.schema.job;
          job_o.pes <= header_i.iot.mask | header_i.ios.mask;
          if (summary_i.schema.job == JobPrefetch) job_o.pes <= '1;
          job_o.masked <= is_masked(summary_i.operation.schema);
          job_o.from_peer <= summary_i.operation.schema == SchemaPeerMove;
          job_o.order <= header_i.order;
          job_o.lane <= '{
              op: summary_i.operation.lane,
              src_type: resolved_i.source[0].data_type,
              dst_type: takes_second_type(summary_i.schema.attributes) ?
                  summary_i.result_type : resolved_i.source[0].data_type,
              round: round_mode_e'(header_i.datr.rounding),
              saturate: header_i.datr.saturate,
              compare: compare_e'(header_i.datr.compare)
          };
          job_o.pad <= get_pad_value();
          job_o.by_row <= !header_i.block.selector[4];
          job_o.dry_run <= check_result_i.outcome != NoFault;
          job_o.src <= resolved_i.source;
          job_o.src_views <= resolved_i.views;
          job_o.dst[0] <= check_result_i.destination;
          for (int d = 1; d < NumSlots; d++) begin
            job_o.dst[d] <= build_tile(resolved_i.name[d], header_i.iot.destination[d].size_code,
                                       TypeU32, LayoutNd, get_dims(check_result_i.destination));
            if (3'(d) < header_i.iot.destinations) job_o.last_slot <= slot_t'(d);
          end
          for (int p = 0; p < NumPes; p++) job_o.operands[p] <= get_pe_operands(2'(p));
          job_o.src_padding <= get_source_padding();
          padding_o <= get_destination_padding();

          if (summary_i.route == RouteMatrix) begin
            job_o.kind <= JobMatrix;
            job_o.pes <= local_pes_i;
            job_o.dst[2:1] <= maxima_i;
          end else if (check_result_i.destination.shared) begin
            job_o.in_place <= header_i.ios.assembles[0] || entry_i.published;
            job_o.first_cell <= header_i.ios.first_cell[10:0];
            job_o.quarters <= !is_power_of_two(16'(header_i.ios.mask));
          end else if (has_shared_source()) begin
            job_o.src[0] <= shared_source_i;
            job_o.view <= header_i.ios.views[0].size != '0;
            // Outside ND, the valid region of a view can map to the register's padding.
            job_o.check_defined <= entry_i.assembled ||
                (header_i.ios.views[0].size != '0 && shared_source_i.layout != LayoutNd);
          end
        end
        IssueRelease: begin
          job_o.kind <= JobFree;
          job_o.pes <= released_i.mask;
          job_o.dst[0] <= released_i.tile;
        end
        IssueOpen: begin
          job_o.kind <= JobOpen;
          job_o.dst[0] <= written_i.tile;
        end
        default: begin
          job_o.kind <= JobFree;
          job_o.dst[0] <= issue_i == IssueFreeRegister ? entry_i.current.tile :
                                                         entry_i.generation.tile;
        end
      endcase
    end

    if (!rst_ni) job_valid_o <= 1'b0;
  end

`ifndef SYNTHESIS
  job_is_stable_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      job_valid_o && !job_ready_i |-> issue_i == IssueNone);
`endif

endmodule
