// Samples that depend on the rows' content and weights, and not on their order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "resonart/agglomeration/vectors.hpp"

namespace resonart {

/// Throws BadValue if the row is not finite.
std::uint64_t hash_row(const Rows& rows, std::size_t row, const Kernels& kernels);

/// The first of a row's copies stands for them all, with their whole weight.
class DistinctRows {
   public:
    /// Throws std::invalid_argument unless `weights` is null, or has some weight and none below 0.
    DistinctRows(const std::uint64_t* keys, const double* weights, std::size_t rows,
                 const Workers& workers);

    /// Those of some weight.
    [[nodiscard]] std::size_t count() const { return count_; }
    /// All rows, where one of weight w counts as w rounded up.
    [[nodiscard]] double copies() const { return copies_; }
    [[nodiscard]] std::uint32_t first_copy(std::size_t row) const { return firsts_[row]; }
    /// 0 for a later copy.
    [[nodiscard]] double weight(std::size_t row) const { return weights_[row]; }

    /// Priority sampling (Duffield, Lund and Thorup 2007), which never misses a heavy row. Each
    /// salt gives another sample. Weights come out whole, so that sums are exact.
    [[nodiscard]] Picks pick(std::size_t size, std::uint64_t salt) const;

   private:
    /// The rows whose priorities lie below the limit, in their order.
    [[nodiscard]] std::vector<std::pair<double, std::uint32_t>> below(double limit,
                                                                      std::uint64_t salt) const;

    const std::uint64_t* keys_;
    const Workers* workers_;
    UnfilledVector<std::uint32_t> firsts_;
    UnfilledVector<double> weights_;
    std::size_t count_ = 0;
    double copies_ = 0.0;
    double total_ = 0.0;
};

}  // namespace resonart
