// Clusters for the few rows that lie far from all others, which a sample may well miss.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "resonart/scaling.hpp"
#include "settling.hpp"

namespace resonart {

/// The *reach* is the distance from their centres within which all but a few rows lie. A candidate
/// is far if no centre and no row of those is within reach of it. It joins a far row that is nearer
/// than they are. Such a group is a cluster if its squared distances exceed the reach's by enough.
/// Returns the new clusters' means. A candidate weighs the number of its copies.
template <class Coding>
std::vector<typename Coding::Point> far_clusters(const Sample<Coding>& sample, const Groups& means,
                                                 const Groups& candidates, std::size_t known_rows,
                                                 const Workers& workers) {
    using Point = typename Coding::Point;
    /// So one row must lie at twice the reach, and 25 rows 6% beyond it.
    constexpr double kEvidence = 3.0;
    const Coding& coding = sample.geometry.coding;
    std::vector<Point> known = sample.geometry.centres_of(means);
    const auto distances = sample.squared_distances(known, sample.nearest(known, workers));
    std::vector<double> ranked = distances;
    const auto last = ranked.end() - 1 - static_cast<std::ptrdiff_t>(most_outliers(ranked.size()));
    std::nth_element(ranked.begin(), last, ranked.end());
    const double reach = std::max(*last, 1e-9);
    for (std::size_t row = 0; row < std::min(distances.size(), known_rows); ++row) {
        if (distances[row] <= reach) {
            coding.decode(*sample.groups[row], known.emplace_back());
        }
    }
    const Sample<Coding> odd(sample.geometry, candidates, workers);
    const auto gaps = odd.squared_distances(known, odd.nearest(known, workers));
    struct FarGroup {
        std::size_t leader;
        typename Coding::Sum sum{};
        double weight = 0.0;
        double evidence = 0.0;
    };
    std::vector<FarGroup> groups;
    Point point;
    for (std::size_t row = 0; row < candidates.size(); ++row) {
        if (gaps[row] <= reach) {
            continue;
        }
        coding.decode(*candidates[row], point);
        std::pair nearest(gaps[row], groups.size());
        for (std::size_t index = 0; index < groups.size(); ++index) {
            const std::size_t leader = groups[index].leader;
            const double dot = coding.dot(point, *candidates[leader]);
            nearest = std::min(
                nearest, {squared_distance(odd.squares[row], odd.squares[leader], dot), index});
        }
        FarGroup& group = nearest.second < groups.size() ? groups[nearest.second]
                                                         : groups.emplace_back(FarGroup{row});
        const double weight = candidates[row]->weight;
        group.sum.add(coding, weight, *candidates[row]);
        group.weight += weight;
        group.evidence += weight * ((gaps[row] / reach) - 1.0);
    }
    std::vector<Point> born;
    for (FarGroup& group : groups) {
        if (group.evidence >= kEvidence) {
            coding.divide(group.weight, born.emplace_back(group.sum.total()));
        }
    }
    return born;
}

}  // namespace resonart
