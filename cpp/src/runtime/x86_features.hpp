// Asks the CPU itself. __builtin_cpu_supports needs a runtime library that Clang does not link for
// Microsoft's target.
#pragma once

#include <cpuid.h>

namespace resonart {

struct X86Features {
    bool avx2 = false;
    bool avx512 = false;
};

/// Whether the CPU has all that each set of kernels uses, and the system saves its registers.
inline X86Features x86_features() {
    const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) == 0 ||
        !has(ecx, bit_OSXSAVE | bit_AVX | bit_POPCNT) ||
        __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0) {
        return {};
    }
    unsigned saved = 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    constexpr unsigned kYmmState = 0x06;
    constexpr unsigned kZmmState = 0xe6;
    const bool avx2 = has(saved, kYmmState) && has(ebx, bit_AVX2 | bit_BMI);
    return {avx2, avx2 && has(saved, kZmmState) &&
                      has(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
                      has(ecx, bit_AVX512VNNI | bit_AVX512VPOPCNTDQ)};
}

}  // namespace resonart
