#include "resonart/runtime/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "../kernels/instruction_sets.hpp"

namespace resonart {

std::vector<const Kernels*> supported_kernels() {
    std::vector<const Kernels*> supported{&kBaselineKernels};
#ifdef RESONART_X86
    // These also ask whether the operating system saves the wide registers.
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("popcnt")) {
        supported.push_back(&kAvx2Kernels);
        if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni") &&
            __builtin_cpu_supports("avx512vpopcntdq")) {
            supported.push_back(&kAvx512Kernels);
        }
    }
#endif
#ifdef RESONART_ARM64
    supported.push_back(&kNeonKernels);
#endif
    return supported;
}

const Kernels& choose_kernels() {
    const std::vector<const Kernels*> supported = supported_kernels();
    const char* forced = std::getenv("RESONART_SIMD");
    if (forced == nullptr || *forced == '\0') {
        return *supported.back();
    }
    std::string names;
    for (const Kernels* kernels : supported) {
        if (std::string(forced) == kernels->name) {
            return *kernels;
        }
        names += (names.empty() ? "" : ", ") + std::string(kernels->name);
    }
    throw std::invalid_argument("RESONART_SIMD is '" + std::string(forced) +
                                "', but this machine runs only: " + names);
}

}  // namespace resonart
