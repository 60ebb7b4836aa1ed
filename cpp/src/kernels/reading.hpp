// Kernels that turn the caller's values into doubles and bits. The compiler vectorises these.
#pragma once

#include "vectors.hpp"

namespace resonart {
namespace {

struct Truth {
    std::uint8_t byte;
    explicit operator double() const { return byte != 0 ? 1.0 : 0.0; }
};

struct Half {
    std::uint16_t bits;

    explicit operator double() const {
        // Shifted into a float's place, a normal half needs only its exponent's bias corrected.
        // A subnormal one is a whole number of 2^-24.
        const std::uint32_t magnitude = bits & 0x7FFFU;
        const float tiny = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
        const std::uint32_t is_tiny = magnitude < 0x0400U ? ~0U : 0U;
        const std::uint32_t is_special = magnitude >= 0x7C00U ? 0x7F800000U : 0U;
        const std::uint32_t normal = ((magnitude << 13U) + (112U << 23U)) | is_special;
        const std::uint32_t result = (load<std::uint32_t>(&tiny) & is_tiny) | (normal & ~is_tiny) |
                                     ((bits & 0x8000U) << 16U);
        return load<float>(&result);
    }
};

template <class T>
void convert(const void* values, std::ptrdiff_t stride, std::size_t count, double* __restrict out) {
    const auto* bytes = static_cast<const char*>(values);
    if (stride == sizeof(T)) {
        for (std::size_t i = 0; i < count; ++i) {
            out[i] = static_cast<double>(load<T>(bytes + (i * sizeof(T))));
        }
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            out[i] =
                static_cast<double>(load<T>(bytes + (static_cast<std::ptrdiff_t>(i) * stride)));
        }
    }
}

void to_doubles(ValueType type, const void* values, std::ptrdiff_t stride, std::size_t count,
                double* out) {
    // In the order of ValueType.
    static constexpr decltype(&convert<double>) kConverters[] = {
        convert<Truth>,         convert<std::int8_t>,   convert<std::uint8_t>,
        convert<std::int16_t>,  convert<std::uint16_t>, convert<std::int32_t>,
        convert<std::uint32_t>, convert<std::int64_t>,  convert<std::uint64_t>,
        convert<Half>,          convert<float>,         convert<double>,
    };
    kConverters[static_cast<std::size_t>(type)](values, stride, count, out);
}

bool all_finite(const double* values, std::size_t count) {
    // Adding one to an exponent of all ones, and to no other, carries into the sign.
    Word carries = 0;
    for (std::size_t i = 0; i < count; ++i) {
        carries |= (load<Word>(values + i) & 0x7FF0000000000000U) + 0x0010000000000000U;
    }
    return (carries >> 63U) == 0;
}

bool all_binary(const double* values, std::size_t count) {
    // x (x - 1) is a zero, of either sign, for 0 and 1 alone.
    Word residue = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const double product = values[i] * (values[i] - 1.0);
        residue |= load<Word>(&product);
    }
    return (residue << 1U) == 0;
}

/// SplitMix64's output function, at a state that the value and the feature set.
Word hash(const double* values, std::size_t count, std::size_t first_feature) {
    constexpr Word kGolden = 0x9E3779B97F4A7C15U;
    Word sum = 0;
    Word state = (first_feature + 1) * kGolden;
    for (std::size_t i = 0; i < count; ++i, state += kGolden) {
        const auto bits = load<Word>(values + i);
        Word mixed = bits + state;
        mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
        mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
        sum += (mixed ^ (mixed >> 31U)) & (Word{0} - static_cast<Word>((bits << 1U) != 0));
    }
    return sum;
}

void pack_above(const double* values, std::size_t count, double threshold, Word* out) {
    for (std::size_t first = 0; first < count; first += kWordBits) {
        const std::size_t bits = smaller(kWordBits, count - first);
        Word word = 0;
        for (std::size_t bit = 0; bit < bits; ++bit) {
            word |= static_cast<Word>(values[first + bit] > threshold) << bit;
        }
        out[first / kWordBits] = word;
    }
}

}  // namespace
}  // namespace resonart
