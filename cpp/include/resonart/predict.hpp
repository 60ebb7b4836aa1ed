// Querying a network with rows, without learning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/engine/network.hpp"

namespace resonart {

/// Writes the cluster that each row resonates with, or kNoCluster.
void predict(const AnyNetwork& network, const Rows& rows, double vigilance, Workers& workers,
             Label* labels);

/// ARTMAP's answer: the class of the category with the highest choice, however poor its match.
/// `matches`, if given, gets that match, or NaN if the row excites no category. Then every choice
/// is 0, and the tie goes to the oldest; with no category at all, the class is kNoClass.
void classify(const AnyNetwork& network, const Rows& rows, Workers& workers, std::int64_t* classes,
              double* matches = nullptr);

/// Writes, for each row, the `count` clusters that match it best, and their matches. Where there
/// are fewer, kNoCluster and 0 fill the rest. `clusters` may be null.
void nearest(const AnyNetwork& network, const Rows& rows, std::size_t count, Workers& workers,
             Label* clusters, double* matches);

/// A sparse matrix of rows by categories' ids. Each row's entries are best first.
struct Neighbours {
    std::vector<double> values;
    std::vector<Label> ids;
    std::vector<std::int64_t> starts;
};

/// All that a query finds: matches if it ranks by them, and else choices.
Neighbours neighbours(const AnyNetwork& network, const Rows& rows, const Query& query,
                      Workers& workers);

/// Writes the highest match that any category gives each row; 0 for a blank row.
inline void score_samples(const AnyNetwork& network, const Rows& rows, Workers& workers,
                          double* scores) {
    nearest(network, rows, 1, workers, nullptr, scores);
}

/// Writes one less each row's mean match with the nearest fifth of all rows, each standing at its
/// cluster. At most 16 clusters count.
void outlier_scores(const AnyNetwork& network, const Rows& rows, Workers& workers, double* scores);

/// Writes each row's match with the cluster that `labels` names; 0 for kNoCluster.
void match_samples(const AnyNetwork& network, const Rows& rows, const Label* labels,
                   Workers& workers, double* matches);

}  // namespace resonart
