// Rows' weights. One of 2 is two copies of its row.
#pragma once

#include <cmath>
#include <cstddef>
#include <stdexcept>

namespace resonart {

/// The rows that the weights stand for, each rounded up. Null weights are all 1.
inline std::size_t count_copies(const double* weights, std::size_t rows) {
    double copies = weights == nullptr ? static_cast<double>(rows) : 0.0;
    for (std::size_t row = 0; weights != nullptr && row < rows; ++row) {
        copies += weights[row] >= 0.0 ? std::ceil(weights[row]) : HUGE_VAL;
    }
    if (copies > 0x1p50) {
        throw std::invalid_argument("weights must not be negative, nor add up to more than 2^50");
    }
    return static_cast<std::size_t>(copies);
}

/// Rounds terms that add up to `most` at most, so that their sum is exact in any order.
class SumGrid {
   public:
    explicit SumGrid(std::size_t most)
        : shift_(std::ldexp(3.0, std::ilogb(static_cast<double>(most | 1U)))) {}

    [[nodiscard]] double operator()(double term) const { return (term + shift_) - shift_; }

   private:
    double shift_;
};

}  // namespace resonart
