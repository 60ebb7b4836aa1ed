// For any CPU: the compiler maps 16-byte vectors to whatever the target always has.
#include <cstddef>

constexpr std::size_t kVectorBytes = 16;

#include "all_kernels.hpp"

namespace resonart {
namespace {

bool any_bit(Words words) { return (words[0] | words[1]) != 0; }

Words count_ones(Words words) {
    // Sums neighbouring bits, then pairs, then nibbles, and so on up to the word.
    words -= (words >> 1U) & 0x5555555555555555U;
    words = (words & 0x3333333333333333U) + ((words >> 2U) & 0x3333333333333333U);
    words = (words + (words >> 4U)) & 0x0F0F0F0F0F0F0F0FU;
    words += words >> 8U;
    words += words >> 16U;
    return (words + (words >> 32U)) & 0x7FU;
}

}  // namespace

const Kernels kBaselineKernels = gather_kernels("baseline");

}  // namespace resonart
