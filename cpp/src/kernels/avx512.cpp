// For x86-64 CPUs since Ice Lake and Zen 4: AVX-512 with VPOPCNTDQ and VNNI.
#include <immintrin.h>

#include <cstddef>

constexpr std::size_t kVectorBytes = 64;

#include "all_kernels.hpp"

namespace resonart {
namespace {

bool any_bit(Words words) { return _mm512_test_epi64_mask(__m512i(words), __m512i(words)) != 0; }

Words count_ones(Words words) { return Words(_mm512_popcnt_epi64(__m512i(words))); }

Words add_with_carry(Words& sum, Words a, Words b) {
    constexpr int kMajority = 0xE8;
    constexpr int kParity = 0x96;
    const __m512i carry =
        _mm512_ternarylogic_epi64(__m512i(sum), __m512i(a), __m512i(b), kMajority);
    sum = Words(_mm512_ternarylogic_epi64(__m512i(sum), __m512i(a), __m512i(b), kParity));
    return Words(carry);
}

Quads multiply_add(Quads sums, Bytes unsigned_bytes, Bytes signed_bytes) {
    return Quads(
        _mm512_dpbusd_epi32(__m512i(sums), __m512i(unsigned_bytes), __m512i(signed_bytes)));
}

Floats multiply_add(Floats sums, Floats left, Floats right) {
    return _mm512_fmadd_ps(left, right, sums);
}

std::uint32_t not_below(Floats left, Floats right) {
    return _mm512_cmp_ps_mask(left, right, _CMP_NLT_UQ);
}

}  // namespace

const Kernels kAvx512Kernels = gather_kernels("avx512");

}  // namespace resonart
