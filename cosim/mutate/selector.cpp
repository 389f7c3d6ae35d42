// Selects the mutant of an instrumented DUT from `+mutant=N`, and records which mutation sites a test
// evaluates. The definition of PTO_MUTANTS is prepended to this file.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "verilated.h"

int pto_mutant;
bool pto_reached[PTO_MUTANTS + 1];

// Returns the text that follows the plusarg `+name`, or the empty string.
static const char* get_plusarg(const char* name) {
    const char* const match = Verilated::commandArgsPlusMatch(name);
    return *match ? match + 1 + std::strlen(name) : match;
}

int pto_select_mutant() {
    pto_mutant = std::atoi(get_plusarg("mutant="));
    std::fill(std::begin(pto_reached), std::end(pto_reached), false);
    return pto_mutant;
}

// Writes a byte for each mutant to the file that `+reached=` names.
void pto_report_reached() {
    if (std::FILE* const file = std::fopen(get_plusarg("reached="), "wb")) {
        std::fwrite(pto_reached, 1, sizeof pto_reached, file);
        std::fclose(file);
    }
}
