// A replacement for VlTriggerVec of Verilator 5.006 and 5.008, which stores each trigger in a bool and loops over them
// several times in every evaluation. This class has the same interface, and stores one bit for each trigger.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pto {

template <size_t TriggerCount>
class TriggerVector final {
    static constexpr size_t word_count = TriggerCount / 64 + 1;
    uint64_t words[word_count] = {};

    struct BitReference {
        uint64_t& word;
        uint64_t mask;
        operator bool() const { return word & mask; }
        void operator=(bool value) { word = (word & ~mask) | (mask * value); }
    };

public:
    BitReference at(size_t index) { return {words[index / 64], uint64_t{1} << index % 64}; }

    void clear() {
        for (uint64_t& word : words) word = 0;
    }

    bool any() const {
        uint64_t bits = 0;
        for (const uint64_t word : words) bits |= word;
        return bits;
    }

    void set(const TriggerVector& other) {
        for (size_t index = 0; index < word_count; ++index) words[index] |= other.words[index];
    }

    void andNot(const TriggerVector& included, const TriggerVector& excluded) {
        for (size_t index = 0; index < word_count; ++index) words[index] = included.words[index] & ~excluded.words[index];
    }
};

}  // namespace pto
