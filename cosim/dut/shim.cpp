// Implements design.h for one Verilated model. It is compiled at run time, with three generated files: clock.h
// names the clock if there is one, ports.inc has a PTO_PORT line for each port, and instance.inc has the
// statements that set up a new instance.
#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <fstream>
#include <memory>
#include <set>
#include <type_traits>

#include "Vdut.h"
#include "clock.h"
#include "design.h"
#include "power_up.h"
#if VM_TRACE
#include "verilated_fst_c.h"
#endif
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

namespace {

// Unwinds out of the model, which is never evaluated again.
struct Stopped {};

// A process simulates one DUT at a time.
void (*report_missing_image)(const char* path) = nullptr;
std::string* printed_output = nullptr;
uint64_t power_up_seed = 0;
// If true, every word powers up as `power_up_seed` itself.
bool is_power_up_uniform = false;
// True while reset is deasserted over random state, when the DUT's own checks are invalid.
bool ignore_stops = false;
std::set<void*> retained_counters;

// Returns element `index` of the wyrand sequence that starts at `state`.
uint64_t compute_wyrand(uint64_t state, uint64_t index) {
    state += index * 0xa0761d6478bd642f;
    const __uint128_t product = __uint128_t{state} * (state ^ 0xe7037ed1a0b428db);
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// Returns 64-bit word `index` of the variable with this `key`. All power-up values derive from this function.
uint64_t get_power_up_word(uint64_t key, uint64_t index) {
    return is_power_up_uniform ? power_up_seed : compute_wyrand(power_up_seed + key, index);
}

[[noreturn]] void stop_simulation(const char* file, int line, const char* reason) {
    pto_printf("%s:%d: %s\n", file ? file : "", line, reason);
    throw Stopped{};
}

template <typename Value>
void tie_to_zero(Value& value) {
    if constexpr (std::is_array_v<Value>) {
        for (auto& element : value) tie_to_zero(element);
    } else {
        value = Value{};
    }
}

class Shim final : public pto::Design {
    VerilatedContext context;
    std::unique_ptr<Vdut> top;
    // The number of coverage points that Verilator leaves out of its report.
    size_t unreported_point_count = 0;
#if VM_TRACE
    VerilatedFstC waves;
#endif

    // Half a cycle takes five units of time, so the edge that ends cycle n is at 10n + 5.
    bool evaluate([[maybe_unused]] bool clock) noexcept {
#ifdef PTO_CLOCK
        top->PTO_CLOCK = clock;
#endif
        const bool is_running = run_until_stop([&] { top->eval(); });
#if VM_TRACE
        if (waves.isOpen()) waves.dump(context.time());
#endif
        context.timeInc(5);
        return is_running;
    }

    template <typename Action>
    static bool run_until_stop(Action action) noexcept {
        try {
            action();
            return true;
        } catch (const Stopped&) {
            return false;
        }
    }

public:
    explicit Shim(const pto::Settings& settings) {
        printed_output = &output;
        is_power_up_uniform = settings.power_up_seed <= 0;
        power_up_seed = is_power_up_uniform ? settings.power_up_seed : compute_wyrand(settings.power_up_seed, 1);
        ignore_stops = false;
        retained_counters.clear();
        Verilated::threadContextp(&context);
        context.threads(1);
        context.randReset(is_power_up_uniform ? -settings.power_up_seed : 2);
        // Verilator requires a positive seed: zero selects a nondeterministic one.
        context.randSeed(std::max(settings.power_up_seed, 1));
        // Random state would fail assertions before reset, so only `initial` blocks enable them until then.
        context.assertOn(false);
        context.commandArgs(settings.plusargs.size(), const_cast<const char**>(settings.plusargs.data()));
        context.traceEverOn(VM_TRACE);
        top = std::make_unique<Vdut>(&context);
#include "instance.inc"
#if VM_TRACE
        top->trace(&waves, 99);
        if (!settings.waveform_path.empty()) waves.open(settings.waveform_path.c_str());
#endif
        // The ports are members of one object, so the testbench accesses them without copying.
        const std::pair<void*, size_t> ports[] = {
#define PTO_PORT(name) {&top->name, sizeof top->name},
#include "ports.inc"
        };
        const auto [first, last] = std::minmax_element(std::begin(ports), std::end(ports));
        pins = static_cast<uint8_t*>(first->first);
        // Fields are read as 64-bit words. The object's pointer to its symbol table follows every port.
        pin_bytes = static_cast<uint8_t*>(last->first) - pins + last->second + sizeof(uint64_t);
        for (const auto& port : ports) offsets.push_back(static_cast<uint8_t*>(port.first) - pins);
    }

    ~Shim() override {
#if VM_TRACE
        waves.close();
#endif
    }

    bool eval_clock_low() noexcept override { return evaluate(false); }
    bool eval_clock_high() noexcept override { return evaluate(true); }
    bool run_final_blocks() noexcept override { return run_until_stop([&] { top->final(); }); }

    bool begin_power_up(size_t reset_offset) noexcept override {
        return run_until_stop([&] {
            top->eval();
            const std::string initial_output = output;
            pins[reset_offset] ^= 1;
            ignore_stops = true;
            top->eval();
            ignore_stops = false;
            output = initial_output;
            pins[reset_offset] ^= 1;
            top->eval();
        });
    }

    void end_power_up() noexcept override {
        context.assertOn(true);
#if VM_COVERAGE
        std::vector<std::pair<uint32_t*, uint32_t>> saved_counts;
        for (void* const address : retained_counters) {
            const auto counter = static_cast<uint32_t*>(address);
            saved_counts.emplace_back(counter, *counter);
        }
        context.coveragep()->zero();
        for (const auto& [counter, count] : saved_counts) *counter = count;
#endif
    }

    // Each cycle in `words` is a change count, then each change's offset, size and bytes, padded to 32 bits.
    bool play_recording(const uint32_t* words, size_t word_count) noexcept override {
        for (const uint32_t* const end = words + word_count; words != end;) {
            for (uint32_t changes = *words++; changes; --changes) {
                const uint32_t offset = words[0], size = words[1];
                if (size == 1) pins[offset] = words[2];
                else std::memcpy(pins + offset, words + 2, size);
                words += 2 + (size + 3) / 4;
            }
            if (!evaluate(false) || !evaluate(true)) return false;
        }
        return true;
    }

    void write_coverage([[maybe_unused]] const std::string& path) noexcept override {
#if VM_COVERAGE
        run_until_stop([&] { context.coveragep()->write(path.c_str()); });
        std::ofstream{path, std::ios::app} << "# Unreported points: " << unreported_point_count << "\n";
#endif
    }
};

}  // namespace

uint64_t pto::hash_name(const char* name) {
    uint64_t hash = 0;
    for (; *name; ++name) hash = hash * hash_base + static_cast<uint8_t>(*name);
    return hash;
}

uint64_t pto::get_power_up_value(int bit_count, uint64_t key) {
    return get_power_up_word(key, 0) >> (64 - bit_count);
}

void pto::fill_power_up_words(int bit_count, void* words, uint64_t key) {
    auto* bytes = static_cast<uint8_t*>(words);
    uint64_t index = 0;
    for (; bit_count >= 64; bit_count -= 64, bytes += 8) {
        const uint64_t word = get_power_up_word(key, index++);
        std::memcpy(bytes, &word, 8);
    }
    if (bit_count == 0) return;
    const uint64_t word = get_power_up_word(key, index) >> (64 - bit_count);
    if (bit_count > 32) std::memcpy(bytes, &word, 8);
    else std::memcpy(bytes, &word, 4);
}

void pto::fill_power_up_array(int bit_count, void* array, size_t byte_count, size_t element_bytes, uint64_t key,
                              uint64_t stride) {
    auto* const bytes = static_cast<uint8_t*>(array);
    const auto fill_scalars = [&](auto value) {
        for (size_t offset = 0; offset < byte_count; offset += sizeof value, key += stride) {
            value = get_power_up_value(bit_count, key);
            std::memcpy(bytes + offset, &value, sizeof value);
        }
    };
    switch (element_bytes) {
    case 1: return fill_scalars(uint8_t{});
    case 2: return fill_scalars(uint16_t{});
    case 4: return fill_scalars(uint32_t{});
    case 8: return fill_scalars(uint64_t{});
    }
    for (size_t offset = 0; offset < byte_count; offset += element_bytes, key += stride) {
        fill_power_up_words(bit_count, bytes + offset, key);
    }
}

pto::AssertionsEnabled::AssertionsEnabled() : were_enabled{Verilated::threadContextp()->assertOn()} {
    Verilated::threadContextp()->assertOn(true);
}

pto::AssertionsEnabled::~AssertionsEnabled() { Verilated::threadContextp()->assertOn(were_enabled); }

void pto::retain_counter_at(void* counter) { retained_counters.insert(counter); }

int pto_printf(const char* format, ...) {
    constexpr size_t tail_bytes = 4096;
    char text[tail_bytes];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, tail_bytes, format, arguments);
    va_end(arguments);
    if (printed_output->size() > 2 * tail_bytes) printed_output->erase(0, printed_output->size() - tail_bytes);
    printed_output->append(text);
    return length;
}

void vl_finish(const char* file, int line, const char*) {
    if (!ignore_stops) stop_simulation(file, line, "$finish");
}
void vl_stop(const char* file, int line, const char*) {
    if (!ignore_stops) stop_simulation(file, line, "$stop, $error, $fatal or an assertion");
}
void vl_stop_maybe(const char* file, int line, const char* scope, bool) { vl_stop(file, line, scope); }
void vl_fatal(const char* file, int line, const char*, const char* message) { stop_simulation(file, line, message); }

// Verilator only warns of a missing memory image, and leaves the memory as it was.
void vl_warn(const char* file, int line, const char*, const char* message) {
    if (std::strstr(message, "$readmem file not found")) report_missing_image(file);
    pto_printf("%%Warning: %s:%d: %s\n", file ? file : "", line, message);
}

extern "C" __attribute__((visibility("default"))) pto::Design* pto_create(const pto::Settings& settings) {
    report_missing_image = settings.report_missing_image;
    return new Shim{settings};
}
