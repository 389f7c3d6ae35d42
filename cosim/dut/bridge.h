// Adapts design.h to the types that cxx supports.
#pragma once

#include <memory>

#include "design.h"
#include "rust/cxx.h"

// Defined in cosim/inputs/observer.rs.
extern "C" void pto_report_missing_image(const char* path);

namespace pto {

inline std::unique_ptr<Design> create_design(size_t entry_point, int power_up_seed,
                                             rust::Vec<rust::String> plusargs, const std::string& waveform_path) {
    Settings settings{power_up_seed, {"pto-cosim"}, waveform_path};
    settings.report_missing_image = pto_report_missing_image;
    for (auto& plusarg : plusargs) settings.plusargs.push_back(plusarg.c_str());
    return std::unique_ptr<Design>{reinterpret_cast<Create>(entry_point)(settings)};
}

inline rust::Slice<uint8_t> get_pins(Design& design) { return {design.pins, design.pin_bytes}; }

inline size_t get_port_offset(const Design& design, size_t port_index) { return design.offsets[port_index]; }

inline const std::string& get_printed_output(const Design& design) { return design.output; }

inline bool play_recording(Design& design, rust::Slice<const uint32_t> words) {
    return design.play_recording(words.data(), words.size());
}

}  // namespace pto
