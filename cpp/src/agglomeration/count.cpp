#include "count.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "resonart/data/portable_math.hpp"
#include "vector_coding.hpp"

namespace resonart {
namespace {

/// Among silhouettes that are much alike, the count nearest to the usual one wins.
constexpr double kPull = 0.016;
/// The usual count's limits. A table of categories and whole numbers is a lattice, whose silhouette
/// rises until each cell is a cluster, so beyond its limit the pull is stronger.
constexpr double kMostTopics = 128;
constexpr double kMostSegments = 24;
constexpr double kPullBeyond = 2 * kPull;
/// Counts whose logarithms differ by less are neighbours.
constexpr double kNeighbourhood = 0.6;
/// Clusters are plainly apart where the next merge costs this many times the last.
constexpr double kPlainLeap = 12;
/// Copies count as rows up to this many, so that each of a few repeated rows can be a cluster.
constexpr double kFewRows = 100;

}  // namespace

CountScore::CountScore(const Groups& groups, std::vector<double> products,
                       std::vector<double> costs, double copies, std::size_t unsampled,
                       bool is_table)
    : distances_(std::move(products)),
      costs_(std::move(costs)),
      rows_(std::max(static_cast<double>(costs_.size() + 1), std::min(copies, kFewRows))),
      usual_(usual_count(costs_.size() + 1 + unsampled, is_table)),
      is_table_(is_table) {
    const std::size_t size = groups.size();
    std::vector<double> squares;
    std::vector<double> variances;
    for (const Group* group : groups) {
        squares.push_back(distances_[squares.size() * (size + 1)]);
        variances.push_back(scatter_of(*group) / weights_.emplace_back(group->weight));
    }
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = i; j < size; ++j) {
            distances_[(j * size) + i] = distances_[(i * size) + j] =
                squared_distance(squares[i], squares[j], distances_[(i * size) + j]) +
                (variances[i] + variances[j]);
        }
    }
}

double CountScore::usual_count(std::size_t distinct_rows, bool is_table) {
    return std::clamp(std::sqrt(static_cast<double>(distinct_rows)) / 2, 2.0,
                      is_table ? kMostSegments : kMostTopics);
}

/// Among the last few merges, any leap may be chance.
double CountScore::leap(std::size_t count) const {
    const bool is_known = count <= costs_.size() && 2.0 * static_cast<double>(count) <= rows_;
    return is_known ? std::min(costs_[count - 2] / costs_[count - 1], kPlainLeap) : 0.0;
}

std::vector<std::size_t> CountScore::candidates(std::size_t most) const {
    most = std::min({most, costs_.size() + 1, weights_.size()});
    std::vector<std::size_t> counts;
    for (std::size_t count = 2;
         count <= most && static_cast<double>(count) <= std::max(4 * usual_, 16.0);
         count += std::max<std::size_t>(count / 8, 1)) {
        counts.push_back(count);
    }
    // Clusters that are plainly apart show as a leap in the cost of merging, at any count.
    std::pair<double, std::size_t> sharpest{0.0, 0};
    for (std::size_t count = 2; count <= most; ++count) {
        sharpest = std::max(sharpest, {leap(count), count});
    }
    if (sharpest.first > 0.0 &&
        std::find(counts.begin(), counts.end(), sharpest.second) == counts.end()) {
        counts.insert(std::lower_bound(counts.begin(), counts.end(), sharpest.second),
                      sharpest.second);
    }
    return counts;
}

std::vector<double> CountScore::scores(const std::vector<std::size_t>& counts,
                                       const std::vector<double>& silhouettes) const {
    std::vector<double> logs(counts.size());
    std::transform(counts.begin(), counts.end(), logs.begin(),
                   [](std::size_t count) { return portable_log(static_cast<double>(count)); });
    std::vector<double> scores;
    for (std::size_t own = 0; own < counts.size(); ++own) {
        double sum = 0.0;
        double shares = 0.0;
        for (std::size_t other = 0; other < counts.size(); ++other) {
            const double share =
                std::max(1.0 - (std::abs(logs[other] - logs[own]) / kNeighbourhood), 0.0);
            sum += share * silhouettes[other];
            shares += share;
        }
        const double away = logs[own] - portable_log(usual_);
        const double beyond =
            is_table_ ? std::max(logs[own] - portable_log(kMostSegments), 0.0) : 0.0;
        const double score = std::max(sum / shares, silhouettes[own] - kChance) -
                             (kPull * away * away) - (kPullBeyond * beyond * beyond);
        scores.push_back(leap(counts[own]) == kPlainLeap ? 1.0 : score);
    }
    return scores;
}

double CountScore::silhouette(const std::vector<Category>& labels, std::size_t clusters) const {
    const std::size_t size = labels.size();
    std::vector<double> sums(clusters * size);
    std::vector<double> weights(clusters);
    for (std::size_t from = 0; from < size; ++from) {
        weights[labels[from]] += weights_[from];
        for (std::size_t to = 0; to < size; ++to) {
            sums[(labels[from] * size) + to] += weights_[from] * distances_[(from * size) + to];
        }
    }
    double total = 0.0;
    const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double one_row = whole / rows_;
    for (std::size_t group = 0; group < size; ++group) {
        double own = 0.0;
        double next = kInfinity;
        for (Category cluster = 0; cluster < clusters; ++cluster) {
            double& kept = cluster == labels[group] ? own : next;
            const double distance = sums[(cluster * size) + group] / weights[cluster];
            kept = cluster == labels[group] ? distance : std::min(kept, distance);
        }
        // A row is no neighbour of its own, and scores 0 if it is alone.
        if (const double weight = weights[labels[group]]; weight > 1.5 * one_row) {
            own *= weight / (weight - one_row);
            total += weights_[group] * (next - own) / std::max({next, own, 1e-300});
        }
    }
    return total / whole * (1.0 - (static_cast<double>(clusters) / rows_));
}

}  // namespace resonart
