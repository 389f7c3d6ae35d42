// Bound into the top module of an instrumented DUT, to call selector.cpp at the start and the end of a test.
module pto_mutant_selector;
  // Logic without inputs is evaluated with the initial blocks, so the mutant is selected earlier, in an
  // initializer.
  int mutant_id = $c32("({extern int pto_select_mutant(); pto_select_mutant();})");
  final if (mutant_id >= 0) $c("{extern void pto_report_reached(); pto_report_reached();}");
endmodule
