// For 64-bit Arm.
#include <arm_neon.h>

#include <cstddef>

constexpr std::size_t kVectorBytes = 16;

#include "all_kernels.hpp"

namespace resonart {
namespace {

bool any_bit(Words words) { return vmaxvq_u32(uint32x4_t(words)) != 0; }

Words count_ones(Words words) {
    return Words(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8(uint8x16_t(words))))));
}

}  // namespace

const Kernels kNeonKernels = gather_kernels("neon");

}  // namespace resonart
