// Each feature's range, for the rules that take a table in its own units.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "resonart/data/spaces.hpp"

namespace resonart {

/// They only set each feature's unit: a row beyond them is neither clipped nor refused.
struct Bounds {
    Bounds(const std::vector<double>& lows, const std::vector<double>& highs)
        : width(lows.size()), low(Table<double>::padded(width)), weights(low.size()) {
        if (highs.size() != width) {
            throw std::invalid_argument("bounds need a low and a high for each feature");
        }
        for (std::size_t feature = 0; feature < width; ++feature) {
            low[feature] = lows[feature];
            const double unit = highs[feature] - lows[feature];
            weights[feature] = unit == 0.0 ? 1.0 : 1.0 / unit;
        }
    }

    /// So that the bounds span -0.5 to 0.5.
    void scale(double* point, const Kernels& kernels) const {
        kernels.scale(point, low.data(), weights.data(), width);
    }

    std::size_t width;
    Vector low;
    /// One over each feature's unit. Where low and high are equal, the unit is 1.
    Vector weights;
};

/// Beyond the bounds, a scaled value grows as a square root. Means are taken so, and a long tail
/// then outweighs no other column.
inline double with_short_tail(double value) {
    const double size = std::abs(value);
    return size > 0.5 ? std::copysign(std::sqrt(2.0 * size) - 0.5, value) : value;
}

/// The reverse.
inline double with_long_tail(double value) {
    const double root = std::abs(value) + 0.5;
    return root > 1.0 ? std::copysign(std::min(root * root / 2.0, 1e12), value) : value;
}

}  // namespace resonart
