// The ports of examples/unit's fma_unit, for unit_testbench.cpp.
#pragma once

inline void configure_unit(Vdut& unit) {
    // OpFma, FormatFp32 and RoundNearestEven.
    unit.request_i[3] = 1;
    unit.response_ready_i = 1;
}

inline void drive_request(Vdut& unit, bool is_valid, const uint32_t* operands) {
    unit.request_valid_i = is_valid;
    for (int index = 0; index < 3; ++index) unit.request_i[index] = operands[index];
}

inline bool is_response_valid(const Vdut& unit) { return unit.response_valid_o; }

inline uint32_t read_result(const Vdut& unit) { return static_cast<uint32_t>(unit.response_o); }

// Returns the flags in TestFloat's order, which is the reverse of the unit's.
inline uint32_t read_flags(const Vdut& unit) {
    const uint32_t flags = unit.response_o >> 32;
    return (flags & 1) << 4 | (flags & 2) << 2 | (flags & 4) | (flags & 8) >> 2 | flags >> 4;
}
