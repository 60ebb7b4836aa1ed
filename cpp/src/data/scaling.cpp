#include "resonart/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "resonart/data/weights.hpp"
#include "resonart/runtime/dispatch.hpp"

namespace resonart {
namespace {

/// A gap of more than this many times the range before it sets outliers apart.
constexpr double kOutlierGap = 3.0;
/// The ends of all columns hold about this many values at most.
constexpr std::size_t kMostEndValues = std::size_t{1} << 20U;

/// Keeps at least the `count` lowest and highest of the values that it is given.
class Ends {
   public:
    explicit Ends(std::size_t count) : count_(count) {}

    void add(double value, double copies = 1.0) {
        for (std::size_t copy = 0;
             static_cast<double>(copy) < copies && copy < 2 * count_ && may_be_end(value); ++copy) {
            values_.push_back(value);
            if (values_.size() >= (4 * count_) + 8) {
                trim();
            }
        }
    }

    [[nodiscard]] bool may_be_end(double value) const { return !(value >= low_ && value <= high_); }

    const std::vector<double>& trim() {
        if (values_.size() > 2 * count_) {
            const auto count = static_cast<std::ptrdiff_t>(count_);
            const auto inner = values_.begin() + count;
            std::nth_element(values_.begin(), inner - 1, values_.end());
            std::nth_element(inner, values_.end() - count, values_.end());
            low_ = *(inner - 1);
            high_ = *values_.erase(inner, values_.end() - count);
        }
        return values_;
    }

   private:
    std::size_t count_;
    /// No value between these can be an end.
    double low_ = std::numeric_limits<double>::infinity();
    double high_ = -low_;
    std::vector<double> values_;
};

/// Calls `add(summary, values, weight)` for each row with its thread's copy of `empty`, and then
/// `merge`.
template <class Summary, class Add, class Merge>
void summarise_rows(const Rows& rows, const double* weights, const Workers& workers,
                    const Summary& empty, const Add& add, const Merge& merge) {
    const Kernels& kernels = choose_kernels();
    std::mutex merging;
    const std::size_t share = std::max<std::size_t>(divide_up(rows.count(), workers.threads()), 1);
    workers.for_ranges(rows.count(), share, [&](std::size_t begin, std::size_t end) {
        Summary summary = empty;
        AlignedVector<double> values(Table<double>::padded(rows.width()));
        for (std::size_t row = begin; row < end; ++row) {
            stop_if_cancelled();
            rows.read_values(row, kernels, values.data());
            add(summary, values.data(), weights == nullptr ? 1.0 : weights[row]);
        }
        const std::lock_guard lock(merging);
        merge(summary);
    });
}

/// Of values that rise from a column's bulk, the last before an outlier's gap. `far_end` is the
/// bulk's other end. At most half of the values that differ from it can be outliers.
double last_inlier(const std::vector<double>& rising, double far_end) {
    const auto same = static_cast<std::size_t>(std::count(rising.begin(), rising.end(), far_end));
    std::size_t last = same == 0 ? 0 : (same + rising.size() - 1) / 2;
    while (last + 1 < rising.size() &&
           !(rising[last + 1] - rising[last] > kOutlierGap * (rising[last] - far_end))) {
        ++last;
    }
    return rising[last];
}

ColumnValues robust_ranges(const ColumnSource& source) {
    const std::size_t width = source.width;
    const std::size_t count = most_outliers(source.rows, kMostEndValues / width) + 1;
    const ColumnValues ends = source.ends(count);
    const std::size_t top = (ends.size() / width) - count;
    ColumnValues ranges(2 * width);
    std::vector<double> falling(count);
    std::vector<double> rising(count);
    for (std::size_t column = 0; column < width; ++column) {
        for (std::size_t rank = 0; rank < count; ++rank) {
            falling[rank] = -ends[((count - 1 - rank) * width) + column];
            rising[rank] = ends[((top + rank) * width) + column];
        }
        ranges[column] = -last_inlier(falling, -rising[0]);
        ranges[width + column] = last_inlier(rising, -falling[0]);
    }
    return ranges;
}

double unit_between(double low, double high) { return high > low ? high - low : 1.0; }

struct ColumnFrames {
    const double* lows;
    const double* highs;
    const double* units;
    const double* centres;
};

/// Adds to a row of sums and a row of weights. It has no branch, so that it is vectorised.
template <bool kIsSquared>
void add_shares(const double* values, double weight, ColumnFrames frames, SumGrid rounded,
                std::size_t width, double* __restrict sums) {
    for (std::size_t column = 0; column < width; ++column) {
        const double value = values[column];
        const double low = frames.lows[column];
        const double high = frames.highs[column];
        const double above = value < low ? low : value;
        const double held = high < above ? high : above;
        // As shares of the range, squares can neither overflow nor vanish.
        const double share = ((held - low) / frames.units[column]) - frames.centres[column];
        const double within = held == value ? weight : 0.0;
        sums[column] += rounded(within * rounded(kIsSquared ? share * share : share));
        sums[width + column] += within;
    }
}

int bits_to_count(std::size_t rows) { return std::ilogb(static_cast<double>(rows)) + 1; }

ColumnValues means_of(const ColumnSource& source, const Moment& moment) {
    ColumnValues means = source.sums(moment);
    for (std::size_t column = 0; column < source.width; ++column) {
        means[column] /= means[source.width + column];
    }
    means.resize(source.width);
    return means;
}

}  // namespace

std::size_t most_outliers(std::size_t count, std::size_t limit) {
    return std::max(std::min<std::size_t>(count / 20, 10), std::min(count / 100, limit));
}

ColumnValues column_ends(const Rows& rows, const double* weights, std::size_t count,
                         const Workers& workers) {
    rows.check(Domain::kReal, rows.width(), choose_kernels(), workers);
    const std::size_t width = rows.width();
    std::vector<Ends> whole(width, Ends(count));
    summarise_rows(
        rows, weights, workers, std::vector(whole),
        [width](std::vector<Ends>& ends, const double* values, double weight) {
            for (std::size_t column = 0; column < width; ++column) {
                if (ends[column].may_be_end(values[column])) {
                    ends[column].add(values[column] + 0.0,
                                     weight);  // -0 is 0, whichever comes first.
                }
            }
        },
        [&](std::vector<Ends>& ends) {
            for (std::size_t column = 0; column < width; ++column) {
                for (const double value : ends[column].trim()) {
                    whole[column].add(value);
                }
            }
        });
    ColumnValues ends(std::min(count_copies(weights, rows.count()), 2 * count) * width);
    for (std::size_t column = 0; column < width; ++column) {
        std::vector<double> values = whole[column].trim();
        std::sort(values.begin(), values.end());
        for (std::size_t rank = 0; rank < values.size(); ++rank) {
            ends[(rank * width) + column] = values[rank];
        }
    }
    return ends;
}

ColumnValues column_sums(const Rows& rows, const double* weights, const Moment& moment,
                         const Workers& workers) {
    const std::size_t width = rows.width();
    const bool is_squared = !moment.centres.empty();
    if (moment.ranges.size() != 2 * width || (is_squared && moment.centres.size() != width)) {
        throw std::invalid_argument("the moment is of other columns");
    }
    const SumGrid rounded(moment.rows);
    const double* lows = moment.ranges.data();
    const double* highs = lows + width;
    ColumnValues units(width);
    std::transform(lows, highs, highs, units.begin(), unit_between);
    const ColumnValues centres = is_squared ? moment.centres : ColumnValues(width);
    ColumnValues whole(2 * width);
    summarise_rows(
        rows, weights, workers, ColumnValues(whole),
        [&](ColumnValues& totals, const double* values, double weight) {
            const auto add = is_squared ? add_shares<true> : add_shares<false>;
            add(values, rounded(weight), {lows, highs, units.data(), centres.data()}, rounded,
                width, totals.data());
        },
        [&](const ColumnValues& sums) {
            std::transform(sums.begin(), sums.end(), whole.begin(), whole.begin(), std::plus());
        });
    return whole;
}

ColumnValues measure_bounds(const ColumnSource& source, Spread spread) {
    ColumnValues bounds = robust_ranges(source);
    if (spread == Spread::kRange) {
        return bounds;
    }
    const ColumnValues means = means_of(source, {bounds, {}, source.rows});
    const ColumnValues variances = means_of(source, {bounds, means, source.rows});
    const double rounding = std::ldexp(1.0, bits_to_count(source.rows) - 50);
    for (std::size_t column = 0; column < source.width; ++column) {
        double& low = bounds[column];
        double& high = bounds[source.width + column];
        const double mean = means[column];
        const double variance = variances[column];
        const bool has_two_values = variance > 0.0 && (mean * (1.0 - mean)) - variance < rounding;
        const bool takes_gap = has_two_values && spread == Spread::kDeviationsOrGap;
        const double reach = takes_gap ? 2.0 : 2.0 * std::sqrt(variance);
        const double lower = low + (unit_between(low, high) * (mean - reach));
        const double upper = low + (unit_between(low, high) * (mean + reach));
        if (std::isfinite(lower) && std::isfinite(upper)) {
            low = lower;
            high = upper;
        }
    }
    return bounds;
}

ColumnValues measure_bounds(const Rows& rows, Spread spread, const Workers& workers,
                            const double* weights) {
    return measure_bounds(
        {count_copies(weights, rows.count()), rows.width(),
         [&](std::size_t count) { return column_ends(rows, weights, count, workers); },
         [&](const Moment& moment) { return column_sums(rows, weights, moment, workers); }},
        spread);
}

}  // namespace resonart
