#include "resonart/runtime/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "../kernels/instruction_sets.hpp"
#ifdef RESONART_X86
#include "x86_features.hpp"
#endif

namespace resonart {

std::vector<const Kernels*> supported_kernels() {
    std::vector<const Kernels*> supported{&kBaselineKernels};
#ifdef RESONART_X86
    // In a virtual machine, asking takes microseconds.
    static const X86Features features = x86_features();
    if (features.avx2) {
        supported.push_back(&kAvx2Kernels);
    }
    if (features.avx512) {
        supported.push_back(&kAvx512Kernels);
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
