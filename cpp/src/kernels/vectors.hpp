// Vector types of kVectorBytes, which the including file defines.
//
// Everything in this folder has internal linkage and uses no standard templates, so code compiled
// for one instruction set can never be linked into another's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "resonart/kernels.hpp"

namespace resonart {
namespace {

using Words = Word __attribute__((vector_size(kVectorBytes)));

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

#ifndef __AVX512F__
Words add_with_carry(Words& sum, Words a, Words b) {
    const Words odd = a ^ b;
    const Words carry = (a & b) | (odd & sum);
    sum ^= odd;
    return carry;
}
#endif

}  // namespace
}  // namespace resonart
