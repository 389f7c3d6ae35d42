// The operation table. An operation is a schema, a lane operation and a set of types. A schema
// defines a block's required bindings and dimensions, and its job kind.
package pto_op_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;

  // Bit n is set if get_tepl_operation assigns TEPL selector n. Each 32-bit word is one mode.
  localparam logic [127:0] AssignedSelectors = 128'h01e1_bddd_3fff_3fff_0c00_3fdf_1cff_bfdf;

  // A set of types: bit n is set for DataType code n.
  typedef logic [31:0] types_t;
  localparam types_t Integers = 32'h0f0f_0000;  // the eight integer types of 8 bits or more
  localparam types_t Floats = 32'h0000_01bf;    // the eight float types that support arithmetic
  localparam types_t Arithmetic = Integers | Floats;
  localparam types_t AnyType = '1;
  localparam types_t MovableTypes = ~(32'd1 << TypeHif4);
  localparam types_t WholeByteTypes = 32'h0f0f_27ff;
  localparam types_t WideTypes = 32'd1 << TypeS64 | 32'd1 << TypeU64 | 32'd1 << TypeFp64;
  localparam types_t ByteTypes = 32'd1 << TypeS8 | 32'd1 << TypeU8;
  localparam types_t HistogramTypes = 32'd1 << TypeU32 | 32'd1 << TypeU16;
  localparam types_t IotaTypes = HistogramTypes | 32'd1 << TypeS32 | 32'd1 << TypeS16;
  localparam types_t IndexTypes = Integers & ~ByteTypes;
  localparam types_t Fp32Types = 32'd1 << TypeFp32;
  localparam types_t SortableTypes = Fp32Types | 32'd1 << TypeFp16;
  localparam types_t CommonFloats = SortableTypes | 32'd1 << TypeBf16;
  localparam types_t ArgReduceTypes = CommonFloats | IotaTypes | ByteTypes;  // for ARGMAX, ARGMIN

  typedef enum logic [5:0] {
    SchemaLoad, SchemaStore, SchemaMove,
    SchemaUnary, SchemaBinary, SchemaFma, SchemaOpenUnary, SchemaOpenBinary, SchemaScalar,
    SchemaCompare, SchemaCompareScalar, SchemaSelect, SchemaSelectScalar, SchemaFill, SchemaConvert,
    SchemaReduce, SchemaArgReduce, SchemaBroadcast, SchemaExpand, SchemaExpdif,
    SchemaConcat, SchemaExtract, SchemaInsert, SchemaImg2col, SchemaIota, SchemaTriangle,
    SchemaHistogram, SchemaQuantize, SchemaDequantize, SchemaSort, SchemaMerge, SchemaGather,
    SchemaScatter, SchemaPermute, SchemaShuffle, SchemaPack, SchemaUnpack,
    SchemaMemoryGather, SchemaMaskedGather, SchemaCompareSwap, SchemaMemoryScatter,
    SchemaMaskedScatter, SchemaPrefetch, SchemaPeerMove
  } schema_e;

  typedef struct packed {
    schema_e  schema;
    lane_op_e lane;   // LaneCheck where there is no arithmetic
    types_t   types;  // the legal BSTART types
  } operation_t;

  // Returns an operation that exists in both Mode 0 and Mode 1 (`scalar`). `lane` equals the
  // function code.
  function automatic operation_t get_binary_operation(logic scalar, lane_op_e lane);
    logic bitwise = lane inside {LaneAnd, LaneOr, LaneXor, LaneShl, LaneShr};
    if (lane == LaneCmp) return '{scalar ? SchemaCompareScalar : SchemaCompare, lane, Arithmetic};
    if (bitwise) return '{scalar ? SchemaScalar : SchemaOpenBinary, lane, Integers};
    return '{scalar ? SchemaScalar : SchemaBinary, lane, Arithmetic};
  endfunction

  function automatic operation_t get_tepl_operation(logic [6:0] selector);
    case (selector)
      7'h0f:        return '{SchemaUnary,        LaneAbs,     Arithmetic};
      7'h10:        return '{SchemaUnary,        LaneNot,     Integers};
      7'h11:        return '{SchemaUnary,        LaneNeg,     Arithmetic};
      7'h12:        return '{SchemaOpenUnary,    LaneExp,     Floats};
      7'h13:        return '{SchemaOpenUnary,    LaneLog,     Floats};
      7'h14:        return '{SchemaOpenUnary,    LaneRecip,   Floats};
      7'h15:        return '{SchemaOpenUnary,    LaneSqrt,    Floats};
      7'h16:        return '{SchemaOpenUnary,    LaneRsqrt,   Floats};
      7'h17:        return '{SchemaUnary,        LaneRelu,    Arithmetic};
      7'h1a:        return '{SchemaSelect,       LaneCheck,   Arithmetic};
      7'h1b:        return '{SchemaConvert,      LaneCvt,     AnyType};
      7'h1c:        return '{SchemaFma,          LaneFma,     Arithmetic};
      7'h3a:        return '{SchemaSelectScalar, LaneCheck,   Arithmetic};
      7'h3b:        return '{SchemaFill,         LaneCheck,   Arithmetic};
      // Mode 2: each line has a TROW selector, then the corresponding TCOL selector.
      7'h40, 7'h50: return '{SchemaReduce,       LaneAdd,     Arithmetic};
      7'h41, 7'h51: return '{SchemaReduce,       LaneMax,     Arithmetic};
      7'h42, 7'h52: return '{SchemaReduce,       LaneMin,     Arithmetic};
      7'h43, 7'h53: return '{SchemaReduce,       LaneMul,     Arithmetic};
      7'h44, 7'h54: return '{SchemaBroadcast,    LaneCheck,   Arithmetic};
      7'h45, 7'h55: return '{SchemaExpand,       LaneAdd,     Arithmetic};
      7'h46, 7'h56: return '{SchemaExpand,       LaneSub,     Arithmetic};
      7'h47, 7'h57: return '{SchemaExpand,       LaneMul,     Arithmetic};
      7'h48, 7'h58: return '{SchemaExpand,       LaneDiv,     Arithmetic};
      7'h49, 7'h59: return '{SchemaExpand,       LaneMax,     Arithmetic};
      7'h4a, 7'h5a: return '{SchemaExpand,       LaneMin,     Arithmetic};
      7'h4b, 7'h5b: return '{SchemaExpdif,       LaneExpdif,  CommonFloats};
      7'h4c, 7'h5c: return '{SchemaArgReduce,    LaneMax,     Arithmetic};
      7'h4d, 7'h5d: return '{SchemaArgReduce,    LaneMin,     Arithmetic};
      7'h60:        return '{SchemaConcat,       LaneCheck,   MovableTypes};
      7'h62:        return '{SchemaExtract,      LaneCheck,   MovableTypes};
      7'h63:        return '{SchemaInsert,       LaneCheck,   MovableTypes};
      // TIMG2COL needs a descriptor that no command installs, so its set of legal types is empty.
      7'h64:        return '{SchemaImg2col,      LaneCheck,   '0};
      7'h66:        return '{SchemaIota,         LaneCheck,   IotaTypes};
      7'h67:        return '{SchemaTriangle,     LaneCheck,   IotaTypes | SortableTypes};
      7'h68:        return '{SchemaHistogram,    LaneCheck,   HistogramTypes};
      7'h6a:        return '{SchemaQuantize,     LaneQuant,   Fp32Types};
      7'h6b:        return '{SchemaDequantize,   LaneDequant, ByteTypes};
      7'h6c:        return '{SchemaSort,         LaneCheck,   SortableTypes};
      7'h6d:        return '{SchemaMerge,        LaneCheck,   SortableTypes};
      7'h6f:        return '{SchemaGather,       LaneCheck,   WholeByteTypes};
      7'h70:        return '{SchemaScatter,      LaneCheck,   WholeByteTypes};
      7'h75:        return '{SchemaPermute,      LaneCheck,   AnyType};
      7'h76:        return '{SchemaShuffle,      LaneCheck,   AnyType};
      7'h77:        return '{SchemaPack,         LaneCheck,   AnyType};
      7'h78:        return '{SchemaUnpack,       LaneCheck,   AnyType};
      default:      return get_binary_operation(selector[5], lane_op_e'(selector[4:0]));
    endcase
  endfunction

  // Returns the operation of an indexed block, given the function in its BSTART.
  function automatic operation_t get_indexed_operation(logic [3:0] function_code);
    case (function_code)
      4'd3:    return '{SchemaPrefetch,      LaneCheck, ~WideTypes};
      4'd4:    return '{SchemaMemoryGather,  LaneCheck, WholeByteTypes};
      4'd5:    return '{SchemaMemoryScatter, LaneCheck, WholeByteTypes};
      4'd6:    return '{SchemaMaskedGather,  LaneCheck, WholeByteTypes};
      4'd7:    return '{SchemaMaskedScatter, LaneCheck, WholeByteTypes};
      4'd8:    return '{SchemaCompareSwap,   LaneCheck, WholeByteTypes};
      default: return '{SchemaPeerMove,      LaneCheck, ~WideTypes};
    endcase
  endfunction

  // Returns whether a predicate source enables each lane of `schema`.
  function automatic logic is_masked(schema_e schema);
    return schema inside {SchemaMaskedGather, SchemaMaskedScatter};
  endfunction

  // The source of a block's dimensions. It also selects the required arrangement of B.IOTs.
  typedef enum logic [1:0] {
    DimsOptional,  // from B.DIM or source 0; any arrangement; the type is checked last
    DimsRequired,  // from B.DIM, with LB0 required and no dimension zero
    DimsDerived,   // computed from the sources' shapes
    DimsCube       // from source 0, which is a CUBE tile
  } dims_e;

  // The number of registers that B.IOR may name. With IorNever, a B.IOR is illegal.
  typedef enum logic [1:0] {IorZero, IorOne, IorTwo, IorNever} ior_e;

  // The B.DATR fields that may be nonzero.
  typedef logic [5:0] attributes_t;
  localparam attributes_t NoAttr = 6'b000000;
  localparam attributes_t Pad = 6'b000001;
  localparam attributes_t CMode = 6'b000010;
  localparam attributes_t Sat = 6'b000100;
  localparam attributes_t Type2 = 6'b001000;
  localparam attributes_t RMode = 6'b010000;
  localparam attributes_t Layout = 6'b100000;
  localparam attributes_t Affine = Type2 | RMode;

  typedef struct packed {
    job_kind_e   job;
    logic [1:0]  sources;
    dims_e       dims;
    ior_e        ior;
    attributes_t attributes;
  } schema_t;

  function automatic schema_t get_schema(schema_e schema);
    case (schema)
      SchemaLoad:          return '{JobLoad,         0, DimsOptional,    IorTwo,   Layout};
      SchemaStore:         return '{JobStore,        1, DimsOptional,    IorTwo,   Layout};
      SchemaMove:          return '{JobCopy,         1, DimsOptional,    IorZero,  Layout};
      SchemaUnary:         return '{JobMap,          1, DimsRequired,  IorZero,  Pad};
      SchemaBinary:        return '{JobMap,          2, DimsRequired,  IorZero,  Pad};
      SchemaFma:           return '{JobMap,          3, DimsRequired,  IorNever, Pad};
      SchemaOpenUnary:     return '{JobMap,          1, DimsOptional,    IorZero,  Pad};
      SchemaOpenBinary:    return '{JobMap,          2, DimsOptional,    IorZero,  Pad};
      SchemaImg2col:       return '{JobCopy,         1, DimsOptional,    IorZero,  NoAttr};
      SchemaScalar:        return '{JobMapScalar,    1, DimsRequired,  IorOne,   Pad};
      SchemaCompare:       return '{JobMap,          2, DimsRequired,  IorNever, Pad | CMode};
      SchemaCompareScalar: return '{JobMapScalar,    1, DimsRequired,  IorOne,   Pad | CMode};
      SchemaSelect:        return '{JobSelect,       3, DimsRequired,  IorNever, Pad};
      SchemaSelectScalar:  return '{JobSelectScalar, 2, DimsRequired,  IorOne,   Pad};
      SchemaFill:          return '{JobFill,         0, DimsRequired,  IorOne,   Pad};
      SchemaConvert:       return '{JobMap,          1, DimsRequired,  IorNever, ~CMode};
      SchemaReduce:        return '{JobReduce,       1, DimsRequired,  IorNever, Pad};
      SchemaArgReduce:     return '{JobArgReduce,    1, DimsRequired,  IorNever, Pad};
      SchemaBroadcast:     return '{JobBroadcast,    1, DimsRequired,  IorNever, Pad};
      SchemaExpand:        return '{JobExpand,       2, DimsRequired,  IorNever, Pad};
      SchemaExpdif:        return '{JobExpand,       2, DimsRequired,  IorNever, Pad | Type2};
      SchemaConcat:        return '{JobConcat,       2, DimsOptional,    IorZero,  Layout};
      SchemaExtract:       return '{JobExtract,      1, DimsOptional,    IorZero,  Layout};
      SchemaInsert:        return '{JobInsert,       2, DimsOptional,    IorZero,  Layout};
      SchemaIota:          return '{JobIota,         0, DimsRequired,  IorTwo,   NoAttr};
      SchemaTriangle:      return '{JobTriangle,     0, DimsRequired,  IorTwo,   NoAttr};
      SchemaHistogram:     return '{JobHistogram,    2, DimsDerived, IorZero,  Pad | Type2};
      SchemaQuantize:      return '{JobMapScalar,    1, DimsRequired,  IorTwo,   Affine | Sat};
      SchemaDequantize:    return '{JobMapScalar,    1, DimsRequired,  IorTwo,   Affine};
      SchemaSort:          return '{JobSort,         1, DimsDerived, IorOne,   NoAttr};
      SchemaMerge:         return '{JobMerge,        2, DimsDerived, IorOne,   NoAttr};
      SchemaGather:        return '{JobGather,       2, DimsOptional,    IorZero,  Layout};
      SchemaScatter:       return '{JobScatter,      2, DimsOptional,    IorZero,  Layout};
      SchemaPermute:       return '{JobPermute,      3, DimsCube,    IorNever, Layout};
      SchemaShuffle:       return '{JobShuffle,      2, DimsCube,    IorOne,   Layout};
      SchemaPack:          return '{JobPack,         2, DimsCube,    IorOne,   Layout};
      SchemaMemoryGather:  return '{JobMemoryGather,  1, DimsRequired, IorOne,  Layout | Pad};
      SchemaMaskedGather:  return '{JobMemoryGather,  2, DimsRequired, IorOne,  Layout | Pad};
      SchemaCompareSwap:   return '{JobCompareSwap,   3, DimsRequired, IorOne,  Layout | Pad};
      SchemaMemoryScatter: return '{JobMemoryScatter, 2, DimsRequired, IorOne,  Layout};
      SchemaMaskedScatter: return '{JobMemoryScatter, 3, DimsRequired, IorOne,  Layout};
      SchemaPrefetch:      return '{JobPrefetch,      0, DimsOptional, IorTwo,  Layout};
      SchemaPeerMove:      return '{JobCopy,          1, DimsOptional, IorOne,  Layout};
      default:             return '{JobUnpack,       1, DimsCube,    IorOne,   Layout};
    endcase
  endfunction

  // Returns whether `attributes` allows any B.DATR type, so that the result type may differ from
  // the source type.
  function automatic logic takes_second_type(attributes_t attributes);
    return (attributes & Type2) != '0;
  endfunction

  // Returns whether the result type of `schema` is independent of B.DATR. In every other schema,
  // type code 0 passes the field check and makes the result FP64.
  function automatic logic ignores_datr_type(schema_e schema);
    return schema inside {
      SchemaStore, SchemaCompare, SchemaCompareScalar, SchemaReduce, SchemaArgReduce, SchemaConcat,
      SchemaSort, SchemaMerge, SchemaPermute, SchemaShuffle, SchemaPack, SchemaUnpack
    };
  endfunction

  // Returns whether the value checks of `schema` have priority over TileAllocation.
  function automatic logic checks_values_first(schema_e schema);
    return schema inside {
      SchemaScalar, SchemaCompare, SchemaCompareScalar, SchemaSelectScalar, SchemaConvert,
      SchemaReduce, SchemaArgReduce, SchemaBroadcast, SchemaExpand, SchemaMerge
    };
  endfunction

endpackage
