// The command forms, numbered as `ret_form_o` reports them, and the fields of those that execute.
package pto_form_pkg;

  typedef enum logic [6:0] {
    FormCatr, FormDatr, FormDimLb2, FormDimLb0, FormDimLb1, FormHint, FormHintTrace, FormIor,
    FormIotSrcDst, FormIotSrcSrc, FormIotSrcSrcDst, FormIotSrc, FormIotDst,
    FormDirect, FormCond, FormCall, FormIcall,
    FormFpRet, FormFpCond, FormFpInd, FormFpDirect, FormFpFall,
    FormMgather, FormMgatherCas, FormMgatherMask, FormMscatterMask, FormMscatter,
    FormStdCond, FormStdFall, FormStdRet, FormStdInd, FormStdDirect, FormSysFall, FormTepl,
    FormGemv, FormGemvAcc, FormGemvBias, FormGemvMx, FormGemvMxAcc, FormGemvMxBias, FormTload,
    FormMatmul, FormMatmulAcc, FormMatmulBias, FormMatmulMx, FormMatmulMxAcc, FormMatmulMxBias,
    FormTmov, FormGmov, FormTprefetch, FormTstore, FormStop, FormIos,
    FormShortDim, FormShortCond, FormShortDirect, FormShortFp, FormShortStd, FormShortSys,
    FormShortStop, FormErcov, FormEsave, FormFentry, FormFexit, FormFretRa, FormFretStk,
    FormQmt, FormQpop, FormQpush, FormMcopy, FormMset, FormXb, FormLongStop, FormFpatr,
    FormSubview, FormAssemble,
    FormNone = 7'd127
  } form_e;

  // A set of forms, indexed by form_e.
  typedef logic [127:0] form_set_t;
  localparam form_set_t MatrixStarts = 128'h3f << FormGemv | 128'h3f << FormMatmul;
  localparam form_set_t IndexedStarts =
      128'h1f << FormMgather | 128'd1 << FormGmov | 128'd1 << FormTprefetch;
  // The forms that pto_decoder reports as unsupported, and that an optional unit executes.
  localparam form_set_t MatrixForms = MatrixStarts | 128'd1 << FormFpatr;
  localparam form_set_t IndexedForms = IndexedStarts | 128'd1 << FormHint | 128'd1 << FormHintTrace;
  // The forms that commit the open block and open another.
  localparam form_set_t BlockStarts = MatrixStarts | IndexedStarts | 128'd1 << FormStdFall |
      128'd1 << FormShortStd | 128'd1 << FormHintTrace | 128'd1 << FormTload |
      128'd1 << FormTstore | 128'd1 << FormTmov | 128'd1 << FormTepl;

  // The DataType code that inherits a type.
  localparam logic [4:0] TypeInherit = 5'd31;

  // The fields of a form, as `fields_o` packs them: the first field is in the lowest bits.

  typedef struct packed {
    logic [4:0] layout;
    logic [2:0] rounding;
    logic [4:0] dtype;
    logic       canonicalize;
    logic       saturate;
    logic [1:0] pad;  // PadValue, or THISTOGRAM's byte index
    logic [2:0] compare;
  } datr_t;

  // B.FPATR, without the fields whose values are fixed.
  typedef struct packed {
    logic       c_scale;
    logic       trans_b;
    logic       trans_a;
    logic       max_abs;
    logic       row_max_init;
    logic       group_max;
    logic       row_max;
    logic [3:0] group_code;
    logic [1:0] relu_mode;
    logic [5:0] quant_mode;
  } fpatr_t;

  // The function of a matrix BSTART: bits 24:20 of its word.
  typedef struct packed {
    logic gemv;
    logic zero;
    logic mx;
    logic accumulates;
    logic bias;
  } matrix_function_t;

  typedef struct packed {
    logic [2:0][4:0] source;
    logic [4:0]      destination;
  } ior_t;

  typedef struct packed {
    logic [2:0] pe_mode;
    logic [3:0] size;
    logic [5:0] id;  // the Shared register's index
  } ios_t;

  typedef struct packed {
    logic [3:0]  size;
    logic [4:0]  gpr;
    logic [10:0] offset;
    logic        second_source;
  } subview_t;

  typedef struct packed {
    logic [3:0]  parent_size;
    logic        last;
    logic [4:0]  gpr;
    logic [10:0] offset;
    logic        init;
  } assemble_t;

endpackage
