// Included first in every translation unit of a DUT's library. By default Verilator prints to standard output
// and exits on $finish, $stop and $fatal, sometimes with status 0. shim.cpp captures the output and reports
// the stops.
#pragma once

#include "trigger_vector.h"

#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_STOP_MAYBE
#define VL_USER_FATAL
#define VL_USER_WARN
#define VL_PRINTF pto_printf

int pto_printf(const char* format, ...);
void vl_stop_maybe(const char* file, int line, const char* scope, bool maybe);
