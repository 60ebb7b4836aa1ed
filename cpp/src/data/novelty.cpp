#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "resonart/scaling.hpp"

namespace resonart {
namespace {

/// In a long array, a sample first brackets the value, so that few are left to be ordered.
double nth_lowest(const double* values, std::size_t count, std::size_t rank,
                  const Workers& workers) {
    constexpr std::size_t kSampled = 1U << 14U;
    constexpr std::size_t kMargin = 256;
    const auto nth = [](std::vector<double>& some, std::size_t place) {
        std::nth_element(some.data(), &some[place], some.data() + some.size());
        return some[place];
    };
    std::vector<double> near;
    if (count > 8 * kSampled) {
        for (std::size_t step = 0; step < kSampled; ++step) {
            near.push_back(values[step * count / kSampled]);
        }
        const std::size_t place = rank * kSampled / count;
        const double low = nth(near, place - std::min(place, kMargin));
        const double high = nth(near, std::min(place + kMargin, kSampled - 1));
        using Part = std::pair<std::size_t, std::vector<double>>;
        const auto sort_in = [=](std::size_t row, Part& part) {
            part.first += values[row] < low ? 1 : 0;
            if (static_cast<int>(values[row] >= low) + static_cast<int>(values[row] <= high) == 2) {
                part.second.push_back(values[row]);
            }
        };
        std::size_t below = 0;
        near.clear();
        for (const auto& [lower, some] : workers.fold(count, 0, Part(), sort_in)) {
            below += lower;
            near.insert(near.end(), some.begin(), some.end());
        }
        if (below <= rank && rank - below < near.size()) {
            return nth(near, rank - below);
        }
    }
    near.assign(values, values + count);
    return nth(near, rank);
}

}  // namespace

Novelty measure_novelty(const double* matches, std::size_t rows, std::size_t count,
                        const Workers& workers) {
    const auto ranked = [&](std::size_t rank) { return nth_lowest(matches, rows, rank, workers); };
    const double median = ranked(count / 2);
    const std::size_t few = most_outliers(count);
    const double low = ranked(few);
    if (few == count / 100) {
        return {median, low};
    }
    // For normal matches, the fence is 3.5 deviations below the median whether `few` is 1% of them
    // or 5%. Further out, an odd sentence would let every later one pass for known.
    const double share = static_cast<double>(few) / static_cast<double>(count);
    const double fence = low - ((median - low) * std::max(0.5, 5.0 * std::sqrt(share)));
    double threshold = low;
    for (std::size_t row = 0; row < rows; ++row) {
        threshold = matches[row] >= fence ? std::min(threshold, matches[row]) : threshold;
    }
    return {median, std::max(threshold, ranked(count / 100))};
}

}  // namespace resonart
