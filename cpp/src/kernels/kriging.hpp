// The small linear system of one row's kriging. No sum runs across lanes, so any CPU gives the
// same.
#pragma once

#include "vectors.hpp"

namespace resonart {
namespace {

constexpr std::size_t kColumnVectors = kNeighbourRows / kVectorWords;

inline Doubles square_root(Doubles values) {
    for (std::size_t lane = 0; lane < kVectorWords; ++lane) {
        values[lane] = __builtin_sqrt(values[lane]);
    }
    return values;
}

/// An inverse multiquadric, which answers as well as Matern's and needs no exponential. A little of
/// the plain distance gives it a peak, so that a lone row keeps its own answer.
inline Doubles covariance(Doubles squares) {
    return 1.0 / square_root(1.0 + squares + (0.125 * square_root(squares)));
}

void gaps_to_covariances(Neighbourhood& near) {
    const std::size_t count = near.count;
    double furthest = 1e-300;
    for (std::size_t column = 0; column < count; ++column) {
        furthest = larger(furthest, near.table[column][kNeighbours]);
    }
    const double scale = 1.0 / furthest;
    for (std::size_t column = 0; column < count; ++column) {
        for (std::size_t row = column / kVectorWords * kVectorWords; row < kNeighbourRows;
             row += kVectorWords) {
            const auto gaps = load<Doubles>(&near.table[column][row]);
            store(&near.table[column][row], near.is_local ? covariance(gaps * scale) : 1.0 - gaps);
        }
    }
}

/// Takes the earlier columns out of one, from its vector `kFirst` down.
template <std::size_t kFirst = 0>
[[gnu::always_inline]] inline void eliminate(double (&factors)[kNeighbours][kNeighbourRows],
                                             const double* inverses, std::size_t column,
                                             const double* given) {
    if constexpr (kFirst + 1 < kNeighbours / kVectorWords) {
        if (column / kVectorWords > kFirst) {
            eliminate<kFirst + 1>(factors, inverses, column, given);
            return;
        }
    }
    Doubles own[kColumnVectors];
#pragma GCC unroll 20
    for (std::size_t vector = kFirst; vector < kColumnVectors; ++vector) {
        own[vector] = load<Doubles>(given + (vector * kVectorWords));
    }
    for (std::size_t earlier = 0; earlier < column; ++earlier) {
        const double share = factors[earlier][column] * inverses[earlier];
#pragma GCC unroll 20
        for (std::size_t vector = kFirst; vector < kColumnVectors; ++vector) {
            own[vector] -= share * load<Doubles>(&factors[earlier][vector * kVectorWords]);
        }
    }
#pragma GCC unroll 20
    for (std::size_t vector = kFirst; vector < kColumnVectors; ++vector) {
        store(&factors[column][vector * kVectorWords], own[vector]);
    }
}

/// Gaussian elimination of a symmetric matrix, which carries the two right-hand sides along.
void kriging_weights(const Neighbourhood& near, double noise, double* weights) {
    alignas(kVectorBytes) double factors[kNeighbours][kNeighbourRows];
    double inverses[kNeighbours];
    double missing = 1.0;
    double spread = 0.0;
    for (std::size_t column = 0; column < near.count; ++column) {
        eliminate(factors, inverses, column, near.table[column]);
        const double* own = factors[column];
        // Only rounding can make the rest of a variance negative.
        inverses[column] = 1.0 / (larger(own[column], 0.0) + (noise * near.noises[column]));
        missing -= own[kNeighbours + 1] * inverses[column] * own[kNeighbours];
        spread += own[kNeighbours + 1] * inverses[column] * own[kNeighbours + 1];
    }
    const double multiplier = near.is_local ? missing / spread : 0.0;
    for (std::size_t column = 0; column < near.count; ++column) {
        const double* own = factors[column];
        weights[column] = own[kNeighbours] + (multiplier * own[kNeighbours + 1]);
    }
    for (std::size_t column = near.count; column-- > 0;) {
        const double weight = weights[column] *= inverses[column];
        for (std::size_t earlier = 0; earlier < column; ++earlier) {
            weights[earlier] -= factors[earlier][column] * weight;
        }
    }
}

}  // namespace
}  // namespace resonart
