// For x86-64 CPUs since Haswell and Zen.
#include <immintrin.h>

#include <cstddef>

constexpr std::size_t kVectorBytes = 32;

#include "all_kernels.hpp"

namespace resonart {
namespace {

bool any_bit(Words words) { return _mm256_testz_si256(__m256i(words), __m256i(words)) == 0; }

Words count_ones(Words words) {
    // Looks each nibble up in a table of its counts, then sums the bytes of each word.
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    constexpr Word kNibbles = 0x0F0F0F0F0F0F0F0FU;
    const __m256i low = _mm256_shuffle_epi8(counts, __m256i(words & kNibbles));
    const __m256i high = _mm256_shuffle_epi8(counts, __m256i((words >> 4U) & kNibbles));
    return Words(_mm256_sad_epu8(low + high, __m256i{}));
}

Quads multiply_add(Quads sums, Bytes unsigned_bytes, Bytes signed_bytes) {
    const __m256i pairs = _mm256_maddubs_epi16(__m256i(unsigned_bytes), __m256i(signed_bytes));
    return sums + Quads(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

std::uint32_t not_below(Floats left, Floats right) {
    return static_cast<std::uint32_t>(_mm256_movemask_ps(_mm256_cmp_ps(left, right, _CMP_NLT_UQ)));
}

}  // namespace

const Kernels kAvx2Kernels = gather_kernels("avx2");

}  // namespace resonart
