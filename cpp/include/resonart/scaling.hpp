// Measuring a table's bounds, and a clustering's novelty threshold, so that a few outliers set
// neither. No result depends on the rows' order, on threads or on partitions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "resonart/data/rows.hpp"

namespace resonart {

/// What the bounds span, without each column's outliers.
enum class Spread : std::uint8_t {
    kRange,
    /// Two standard deviations to either side of the mean.
    kDeviations,
    /// The same, but a column of two values takes their gap for its deviation. Standardised,
    /// one-hot columns would outweigh all others in an agglomeration.
    kDeviationsOrGap,
};

/// Some rows of numbers, one after another, each with a number for every column.
using ColumnValues = std::vector<double>;

/// A mean to be taken in each column, over its values within `ranges`, as shares of those.
struct Moment {
    /// A row of lows and a row of highs.
    ColumnValues ranges;
    /// If not empty, the mean is of the squared differences from these.
    ColumnValues centres;
    /// In all partitions. Terms are rounded so that the sum of so many is exact.
    std::size_t rows;
};

/// Each column's `count` lowest and `count` highest values, ascending; or all, if there are fewer.
/// The ends of several partitions' ends are those of the whole. `weights` may be null.
ColumnValues column_ends(const Rows& rows, const double* weights, std::size_t count,
                         const Workers& workers);

/// A row of sums and a row of weights, of rows that `column_ends` has checked. Those of several
/// partitions add up.
ColumnValues column_sums(const Rows& rows, const double* weights, const Moment& moment,
                         const Workers& workers);

/// Rows that lie anywhere, as those two functions summarise them.
struct ColumnSource {
    /// As `count_copies` counts them.
    std::size_t rows;
    std::size_t width;
    std::function<ColumnValues(std::size_t)> ends;
    std::function<ColumnValues(const Moment&)> sums;
};

/// A row of lows and a row of highs. An outlier is among the few values at either end of its
/// column, and lies beyond a gap of several times the range before it.
ColumnValues measure_bounds(const ColumnSource& source, Spread spread);
ColumnValues measure_bounds(const Rows& rows, Spread spread, const Workers& workers,
                            const double* weights = nullptr);

/// How many of so many values can be outliers: 1%, or in a small table up to 5%.
std::size_t most_outliers(std::size_t count, std::size_t limit = SIZE_MAX);

struct Novelty {
    double median;
    /// The first percentile, or in a small sample the lowest match that does not lie far below the
    /// others. A later row that matches less is new.
    double threshold;
};

/// Of the `count` finite ones among the rows' matches. There must be at least one.
Novelty measure_novelty(const double* matches, std::size_t rows, std::size_t count,
                        const Workers& workers);

}  // namespace resonart
