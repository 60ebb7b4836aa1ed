// Vector types of kVectorBytes, which the including file defines.
//
// Everything in this folder has internal linkage and uses no standard templates, so code compiled
// for one instruction set can never be linked into another's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "resonart/runtime/kernels.hpp"

namespace resonart {
namespace {

using Words = Word __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using Floats = float __attribute__((vector_size(kVectorBytes)));
using Ints = std::int32_t __attribute__((vector_size(kVectorBytes)));
using Quads = std::uint32_t __attribute__((vector_size(kVectorBytes)));
using Bytes = std::uint8_t __attribute__((vector_size(kVectorBytes)));

constexpr std::size_t kVectorQuads = kVectorBytes / kQuad;
constexpr std::size_t kVectorWords = kVectorBytes / sizeof(Word);

template <class Vector>
Vector load(const void* address) {
    Vector vector;
    std::memcpy(&vector, address, sizeof vector);
    return vector;
}

template <class Vector>
void store(void* address, Vector vector) {
    std::memcpy(address, &vector, sizeof vector);
}

template <class T>
constexpr T smaller(T a, T b) {
    return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) {
    return a < b ? b : a;
}

// Each instruction set's file defines these.

bool any_bit(Words words);
/// The number of ones in each word.
Words count_ones(Words words);
/// Adds three bits in every lane: the sum's low bit replaces `sum`, and its high bit is returned.
Words add_with_carry(Words& sum, Words a, Words b);
/// Adds to each lane the four products of its unsigned and its signed bytes. Sums wrap around.
Quads multiply_add(Quads sums, Bytes unsigned_bytes, Bytes signed_bytes);
/// Fused where the CPU can, so it is for screens alone.
Floats multiply_add(Floats sums, Floats left, Floats right);
/// One bit for each lane, set where `left` is not below `right`, and where either is NaN.
std::uint32_t not_below(Floats left, Floats right);

#ifdef __AVX512F__
constexpr std::int32_t kPrototypeLevels = 127;
#else
/// Two products are first added in 16 bits, and 2 x 255 x 63 is the most that fits.
constexpr std::int32_t kPrototypeLevels = 63;

Floats multiply_add(Floats sums, Floats left, Floats right) { return sums + (left * right); }

Words add_with_carry(Words& sum, Words a, Words b) {
    const Words odd = a ^ b;
    const Words carry = (a & b) | (odd & sum);
    sum ^= odd;
    return carry;
}
#endif

#ifndef __AVX2__
Quads multiply_add(Quads sums, Bytes unsigned_bytes, Bytes signed_bytes) {
    using Pairs = std::uint16_t __attribute__((vector_size(kVectorBytes)));
    using Shorts = std::int16_t __attribute__((vector_size(kVectorBytes)));
    // Shifting up and then down again extends the lower half's sign.
    const Shorts even =
        Shorts(Pairs(unsigned_bytes) & 0xFF) * (Shorts(Pairs(signed_bytes) << 8) >> 8);
    const Shorts odd = Shorts(Pairs(unsigned_bytes) >> 8) * (Shorts(signed_bytes) >> 8);
    return sums + Quads((Ints(Quads(even + odd) << 16) >> 16) + (Ints(even + odd) >> 16));
}

std::uint32_t not_below(Floats left, Floats right) {
    const Ints bits = ~(left < right) & Ints{1, 2, 4, 8};
    return static_cast<std::uint32_t>(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

}  // namespace
}  // namespace resonart
