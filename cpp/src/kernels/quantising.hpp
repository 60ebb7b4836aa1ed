// Kernels that turn doubles into the bytes that the screens work on.
#pragma once

#include "real_rows.hpp"
#include "vectors.hpp"

namespace resonart {
namespace {

inline double largest_magnitude(const double* values, std::size_t count) {
    Doubles largest{};
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        largest = larger(largest, magnitude(load<Doubles>(values + offset)));
    }
    double overall = 0.0;
    for (std::size_t lane = 0; lane < kVectorWords; ++lane) {
        overall = larger(overall, largest[lane]);
    }
    return overall;
}

Quantised quantise(const double* __restrict values, std::size_t count, std::int32_t levels,
                   std::int32_t bias, std::uint8_t* __restrict out) {
    // Values are taken in 256ths of a step, so that the errors too add up as integers, which the
    // compiler may vectorise. The sums of one piece fit 32 bits.
    constexpr std::int32_t kFine = 256;
    constexpr std::size_t kPiece = 1U << 16U;
    // The floor keeps the step within a float's range. With no levels, every value rounds to 0.
    const double step =
        larger(largest_magnitude(values, count), 1e-12) / larger<double>(levels, 0.25);
    const double to_fine = kFine / step;
    double squared_length = 0.0;
    double squared_error = 0.0;
    std::int32_t sum = 0;
    for (std::size_t first = 0; first < count; first += kPiece) {
        const std::size_t last = smaller(count, first + kPiece);
        std::int32_t squares = 0;
        std::int32_t errors = 0;
        for (std::size_t index = first; index < last; ++index) {
            const auto fine = static_cast<std::int32_t>(values[index] * to_fine);
            const std::int32_t level = (fine + (kFine / 2)) >> 8;
            const std::int32_t error = __builtin_abs(fine - (level * kFine)) + 1;
            out[index] = static_cast<std::uint8_t>(level + bias);
            sum += level;
            squares += level * level;
            errors += error * error;
        }
        squared_length += squares;
        squared_error += errors;
    }
    return {step, step * __builtin_sqrt(squared_length),
            step * __builtin_sqrt(squared_error) / kFine, sum};
}

template <std::size_t kVectors = 8>
void add_columns(const float* weights, const float* rows, std::size_t count, std::size_t length,
                 std::size_t first, float* out) {
    for (; first + (kVectors * kVectorQuads) <= length; first += kVectors * kVectorQuads) {
        Floats sums[kVectors] = {};
        for (std::size_t row = 0; row < count; ++row) {
            const float* values = rows + (row * length) + first;
            for (std::size_t slot = 0; slot < kVectors; ++slot) {
                sums[slot] += weights[row] * load<Floats>(values + (slot * kVectorQuads));
            }
        }
        for (std::size_t slot = 0; slot < kVectors; ++slot) {
            store(out + first + (slot * kVectorQuads), sums[slot]);
        }
    }
    if constexpr (kVectors > 1) {
        add_columns<kVectors - (kVectors > 4 ? 2 : 1)>(weights, rows, count, length, first, out);
    }
}

void add_rows(const float* weights, const float* rows, std::size_t count, std::size_t length,
              float* out) {
    add_columns(weights, rows, count, length, 0, out);
}

void place_on_grid(const double* values, const double* origin, const double* weights, double shift,
                   std::size_t count, std::uint8_t* out) {
    using Places = std::int32_t __attribute__((vector_size(kVectorBytes / 2)));
    using Narrowed = std::uint8_t __attribute__((vector_size(kVectorWords)));
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        const Doubles scaled = (load<Doubles>(values + offset) - load<Doubles>(origin + offset)) *
                               load<Doubles>(weights + offset);
        const Doubles place =
            smaller(larger((scaled * kBoxLevels) + shift, Doubles{}), Doubles{} + kBoxLevels);
        store(out + offset,
              __builtin_convertvector(__builtin_convertvector(place, Places), Narrowed));
    }
}

}  // namespace
}  // namespace resonart
