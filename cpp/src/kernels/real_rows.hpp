// Exact arithmetic along rows of doubles. Vector width never changes the order of a sum.
#pragma once

#include "vectors.hpp"

namespace resonart {
namespace {

/// Adds up `term(i)` for vectors starting at i, in the order that kPartialSums describes.
template <class Term>
double sum_in_order(std::size_t count, const Term& term) {
    constexpr std::size_t kVectors = kPartialSums / kVectorWords;
    Doubles sums[kVectors] = {};
    std::size_t first = 0;
    for (; first + kPartialSums <= count; first += kPartialSums) {
        for (std::size_t vector = 0; vector < kVectors; ++vector) {
            sums[vector] += term(first + (vector * kVectorWords));
        }
    }
    if (first < count) {  // One cache line is left.
        for (std::size_t vector = 0; vector < kVectors / 2; ++vector) {
            sums[vector] += term(first + (vector * kVectorWords));
        }
    }
    for (std::size_t half = kVectors / 2; half > 0; half /= 2) {
        for (std::size_t vector = 0; vector < half; ++vector) {
            sums[vector] += sums[vector + half];
        }
    }
    double lanes[kVectorWords];
    store(lanes, sums[0]);
    for (std::size_t half = kVectorWords / 2; half > 0; half /= 2) {
        for (std::size_t lane = 0; lane < half; ++lane) {
            lanes[lane] += lanes[lane + half];
        }
    }
    return lanes[0];
}

inline Doubles magnitude(Doubles values) { return Doubles(Words(values) & (~Word{0} >> 1U)); }

double dot(const double* left, const double* right, std::size_t count) {
    return sum_in_order(count, [=](std::size_t offset) {
        return load<Doubles>(left + offset) * load<Doubles>(right + offset);
    });
}

double squared_distance(const double* left, const double* right, std::size_t count) {
    return sum_in_order(count, [=](std::size_t offset) {
        const Doubles difference = load<Doubles>(left + offset) - load<Doubles>(right + offset);
        return difference * difference;
    });
}

double weighted_distance(const double* left, const double* right, const double* weights,
                         std::size_t count) {
    return sum_in_order(count, [=](std::size_t offset) {
        const Doubles difference = load<Doubles>(left + offset) - load<Doubles>(right + offset);
        return difference * difference * load<Doubles>(weights + offset);
    });
}

inline Doubles load_floats(const float* values) {
    using HalfFloats = float __attribute__((vector_size(kVectorBytes / 2)));
    return __builtin_convertvector(load<HalfFloats>(values), Doubles);
}

double dot_floats(const double* left, const float* right, std::size_t count) {
    return sum_in_order(count, [=](std::size_t offset) {
        return load<Doubles>(left + offset) * load_floats(right + offset);
    });
}

void add_floats(double weight, const float* values, std::size_t count, double* sums) {
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        store(sums + offset,
              load<Doubles>(sums + offset) + (weight * load_floats(values + offset)));
    }
}

void to_grid(const double* __restrict values, std::size_t count, float* __restrict out) {
    for (std::size_t index = 0; index < count; ++index) {
        out[index] = static_cast<float>((values[index] + kGridShift) - kGridShift);
    }
}

void scale(double* values, const double* lows, const double* weights, std::size_t count) {
    Doubles features{};
    for (std::size_t lane = 0; lane < kVectorWords; ++lane) {
        features[lane] = static_cast<double>(lane);
    }
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        const Doubles shifted = load<Doubles>(values + offset) - load<Doubles>(lows + offset);
        const Doubles scaled = (shifted * load<Doubles>(weights + offset)) - 0.5;
        const Doubles held = smaller(larger(scaled, Doubles{} - 1e12), Doubles{} + 1e12);
        store(values + offset, features < static_cast<double>(count - offset) ? held : Doubles{});
    }
}

void divide(double* values, double divisor, std::size_t count) {
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        const Doubles quotient = load<Doubles>(values + offset) / divisor;
        store(values + offset, magnitude(quotient) < kNegligible ? Doubles{} : quotient);
    }
}

void blend(double left_share, const double* left, double right_share, const double* right,
           std::size_t count, double* out) {
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        store(out + offset, (left_share * load<Doubles>(left + offset)) +
                                (right_share * load<Doubles>(right + offset)));
    }
}

void suppress(const double* values, const double* gate, double threshold, std::size_t count,
              double* out) {
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        const auto kept = load<Doubles>(values + offset);
        store(out + offset, magnitude(load<Doubles>(gate + offset)) > threshold ? kept : Doubles{});
    }
}

double grown_sides(const double* point, const double* low, const double* high,
                   const double* weights, std::size_t count) {
    return sum_in_order(count, [=](std::size_t offset) {
        const auto x = load<Doubles>(point + offset);
        const Doubles side =
            larger(load<Doubles>(high + offset), x) - smaller(load<Doubles>(low + offset), x);
        return side * load<Doubles>(weights + offset);
    });
}

bool grow_box(const double* point, double rate, std::size_t count, double* low, double* high) {
    Words moved{};
    for (std::size_t offset = 0; offset < count; offset += kVectorWords) {
        const auto x = load<Doubles>(point + offset);
        const auto old_low = load<Doubles>(low + offset);
        const auto old_high = load<Doubles>(high + offset);
        Doubles new_low = smaller(old_low, x);
        Doubles new_high = larger(old_high, x);
        if (rate < 1.0) {  // In this form, rounding can never shrink the box.
            new_low = old_low - (rate * (old_low - new_low));
            new_high = old_high + (rate * (new_high - old_high));
        }
        moved |= Words(new_low != old_low) | Words(new_high != old_high);
        store(low + offset, new_low);
        store(high + offset, new_high);
    }
    return any_bit(moved);
}

}  // namespace
}  // namespace resonart
