// The functions that the generated code calls after rewrite/ has edited it. shim.cpp has the definitions.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pto {

// Equals HASH_BASE in rewrite/power_up.rs.
constexpr uint64_t hash_base = 0x9e3779b97f4a7c15;

// Returns the polynomial hash of an instance's hierarchical name.
uint64_t hash_name(const char* name);

// Returns a module's instance name, which is a member in recent Verilator releases and a method in others.
template <typename Module>
auto get_instance_name(const Module* module, int) -> decltype(+module->vlNamep) {
    return module->vlNamep;
}
template <typename Module>
const char* get_instance_name(const Module* module, long) {
    return module->name();
}

// Returns the power-up value of the variable with this key, for a `bit_count` of at most 64.
uint64_t get_power_up_value(int bit_count, uint64_t key);
// Writes the power-up value of a wider variable to its 32-bit `words`.
void fill_power_up_words(int bit_count, void* words, uint64_t key);
// Writes the power-up values of the elements of an array of `byte_count` bytes. Element i has `key + i * stride`.
void fill_power_up_array(int bit_count, void* array, size_t byte_count, size_t element_bytes, uint64_t key,
                         uint64_t stride);

// Enables assertions for its lifetime, which is that of the `initial` blocks.
class AssertionsEnabled {
    bool were_enabled;

public:
    AssertionsEnabled();
    ~AssertionsEnabled();
};

// Exempts a 32-bit coverage counter from being cleared at the end of the power-up reset.
void retain_counter_at(void* counter);
template <typename Counter>
Counter& retain_counter(Counter& counter) {
    static_assert(sizeof counter == sizeof(uint32_t));
    retain_counter_at(&counter);
    return counter;
}

}  // namespace pto

// Macros, because the code that uses them is compiled without inlining.
#define PTO_POWER_UP_I(bit_count, key) static_cast<uint32_t>(pto::get_power_up_value(bit_count, key))
#define PTO_POWER_UP_Q(bit_count, key) pto::get_power_up_value(bit_count, key)
#define PTO_POWER_UP_W(bit_count, wide, key) \
    ({ auto* const pto_wide = &(wide); pto::fill_power_up_words(bit_count, pto_wide, key); pto_wide; })[0]
// Expands in the first iteration of Verilator's loop over `array`, fills all elements, and ends the loop.
#define PTO_POWER_UP_ARRAY(bit_count, array, key, stride) \
    ({ pto::fill_power_up_array(bit_count, &(array), sizeof(array), sizeof((array)[0]), key, stride); break; 0; })
