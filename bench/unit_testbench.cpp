// A plain C++ testbench of an FP32 FMA unit, which measure_unit.py compares with `pto-cosim unit run`.
// It reads TestFloat's lines from standard input. With a cycle count as its argument, it loads the lines first,
// applies them in a loop with no checking, and prints the CPU time of that loop.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <vector>

#include "Vdut.h"
// Defines configure_unit, drive_request, is_response_valid, read_result and read_flags for one unit.
#include "unit_adapter.h"

namespace {

struct Case {
    uint32_t operands[3], result, flags;
};

bool read_case(Case& next) {
    auto& [a, b, c] = next.operands;
    return std::scanf("%x %x %x %x %x", &a, &b, &c, &next.result, &next.flags) == 5;
}

void evaluate(Vdut& unit, bool clock) {
    unit.clk_i = clock;
    unit.eval();
}

int run_bare(Vdut& unit, uint64_t cycle_count) {
    std::vector<Case> cases;
    for (Case next; read_case(next);) cases.push_back(next);
    if (cases.empty()) return 2;
    const std::clock_t start_time = std::clock();
    for (size_t index = 0; cycle_count--; index = index + 1 == cases.size() ? 0 : index + 1) {
        drive_request(unit, true, cases[index].operands);
        evaluate(unit, false);
        evaluate(unit, true);
    }
    std::printf("%f\n", static_cast<double>(std::clock() - start_time) / CLOCKS_PER_SEC);
    return 0;
}

// The results are never stalled, so the unit accepts a request in every cycle.
int run_checked(Vdut& unit) {
    std::deque<Case> in_flight;
    uint64_t compared_count = 0, mismatch_count = 0;
    for (Case next{};;) {
        const bool has_next = read_case(next);
        if (has_next) in_flight.push_back(next);
        if (in_flight.empty()) break;
        drive_request(unit, has_next, next.operands);
        evaluate(unit, false);
        if (is_response_valid(unit)) {
            const Case& expected = in_flight.front();
            mismatch_count += read_result(unit) != expected.result || read_flags(unit) != expected.flags;
            ++compared_count;
            in_flight.pop_front();
        }
        evaluate(unit, true);
    }
    std::printf("%lu %lu\n", compared_count, mismatch_count);
    return 0;
}

}  // namespace

int main(int argument_count, char** arguments) {
    Vdut unit;
    configure_unit(unit);
    for (const bool is_running : {true, false, true}) {
        unit.rst_ni = is_running;
        evaluate(unit, false);
    }
    return argument_count > 1 ? run_bare(unit, std::strtoull(arguments[1], nullptr, 10)) : run_checked(unit);
}
