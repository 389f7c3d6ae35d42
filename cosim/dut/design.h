// The testbench's interface to a Verilated DUT. The binary is compiled against this header alone, and each
// DUT's library implements the interface, so a changed DUT needs no new binary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace pto {

// Functions that return bool return false once the DUT has called $finish or $stop, or has had a fatal error.
struct Design {
    virtual ~Design() = default;
    // Starts the simulation with the reset at `reset_offset` in `pins`, which the caller has asserted, and then
    // gives it an asserting edge. No time passes and the clock stays low.
    virtual bool begin_power_up(size_t reset_offset) noexcept = 0;
    // Enables assertions, and discards the code coverage that the random power-up state reached.
    virtual void end_power_up() noexcept = 0;
    // Drives clk_i low and evaluates the outputs for the current inputs.
    virtual bool eval_clock_low() noexcept = 0;
    // Drives clk_i high and evaluates the DUT.
    virtual bool eval_clock_high() noexcept = 0;
    // Runs the DUT's final blocks.
    virtual bool run_final_blocks() noexcept = 0;
    // Applies the recorded inputs in `words` with no checking, to measure the upper bound on lockstep speed.
    virtual bool play_recording(const uint32_t* words, size_t word_count) noexcept = 0;
    virtual void write_coverage(const std::string& path) noexcept = 0;

    // The storage of all ports, and each port's byte offset in that storage.
    uint8_t* pins = nullptr;
    size_t pin_bytes = 0;
    std::vector<size_t> offsets;
    // The tail of the text that the DUT has printed.
    std::string output;
};

struct Settings {
    // A positive value seeds a random state. 0 selects all zeros, and -1 all ones.
    int power_up_seed;
    std::vector<const char*> plusargs;
    std::string waveform_path;
    // Called when $readmemh or $readmemb cannot open `path`.
    void (*report_missing_image)(const char* path) = nullptr;
};

// The one symbol that a DUT's library exports, as `pto_create`.
using Create = Design* (*)(const Settings&);

}  // namespace pto
