// The clusters of the first sample: at a given count, at the count of highest score, or as near to
// an earlier model's as still suits the rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "count.hpp"
#include "last_merges.hpp"
#include "resonart/agglomeration/vectors.hpp"
#include "settling.hpp"

namespace resonart {

inline constexpr std::size_t kMostRounds = 300;

template <class Coding>
struct FirstPartition {
    const Linkage& linkage;
    const WardTree& tree;
    /// Of the tree's inliers.
    const Sample<Coding>& sample;
    std::size_t shard_size;
    Workers& workers;

    /// The sample's labels at the last count of highest score. Each count is settled on a cut of
    /// the tree, where a round costs little. CountScore explains `copies` and `unsampled`.
    std::vector<Category> best_labels(std::size_t most, double copies, std::size_t unsampled,
                                      Scores& found) const {
        const Geometry<Coding>& geometry = sample.geometry;
        const Partition cut(sample, tree.labels(shard_size), workers);
        const Chunk chunk = cut.means();
        const Sample groups(geometry, ChunkView(chunk).groups(), workers);
        const auto centres = decoded(geometry.coding, groups.groups);
        const CountScore score(groups.groups, all_products(geometry.coding, centres, workers),
                               tree.costs(), copies, unsampled, geometry.is_table());
        const std::vector<std::size_t> counts = score.candidates(most);
        std::vector<std::vector<Category>> settled(counts.size());
        std::vector<double> silhouettes(counts.size());
        workers.for_each(counts.size(), 1, [&](std::size_t index) {
            const std::vector<Category> of_rows = tree.labels(counts[index]);
            std::vector<Category> labels(cut.size());
            for (std::size_t row = 0; row < of_rows.size(); ++row) {
                labels[cut.labels()[row]] = of_rows[row];
            }
            const Workers alone;
            Partition partition(groups, labels, alone);
            std::size_t rounds = kMostRounds;
            partition.settle(0.0, rounds, alone);
            settled[index] = partition.labels();
            silhouettes[index] = score.silhouette(settled[index], counts[index]);
        });
        const std::vector<double> scores = score.scores(counts, silhouettes);
        for (std::size_t index = 0; index < counts.size(); ++index) {
            found[counts[index]] = scores[index];
        }
        const auto best = scores.rend() - std::max_element(scores.rbegin(), scores.rend()) - 1;
        return counts.empty() ? tree.labels(1) : select(settled[best], cut.labels());
    }

    [[nodiscard]] Partition<Coding> swapped(const std::vector<Category>& labels) const {
        // Swaps pay most on narrow tables of few clusters, where they also cost least.
        constexpr std::size_t kProducts = std::size_t{1} << 34U;
        Partition partition(sample, labels, workers);
        const std::size_t width = std::max<std::size_t>(sample.geometry.coding.width(), 64);
        const std::size_t rounds = kProducts / (labels.size() * partition.size() * width);
        swap_centres(linkage, partition, std::min(rounds, shard_size), workers);
        return partition;
    }

    /// An earlier model's clusters, settled on these rows, unless those of `labels` are clearly
    /// better. Their count stays if its score is within chance of the best.
    [[nodiscard]] Partition<Coding> resumed(const Label* earlier,
                                            const std::vector<Category>& labels,
                                            const Scores& scores) const {
        constexpr double kClearlyLooser = 1.02;
        constexpr double kTolerance = 1e-3;
        std::map<Label, Category> places;
        std::vector<Category> kept;
        for (const Group* group : sample.groups) {
            kept.push_back(places.try_emplace(earlier[group->row], places.size()).first->second);
        }
        const std::size_t chosen = *std::max_element(labels.begin(), labels.end()) + 1;
        const auto near = scores.lower_bound(places.size());
        const bool suits = near != scores.end() && near->second >= scores.at(chosen) - kChance;
        const Partition anew = swapped(suits ? tree.labels(places.size()) : labels);
        Partition partition(sample, kept, workers);
        if (partition.size() > anew.size()) {
            partition = partition.merged(linkage, anew.size(), workers);
        }
        partition.split_into(anew.size(), 0, workers);
        std::size_t rounds = kMostRounds;
        partition.settle(kTolerance, rounds, workers);
        return partition.inertia() > kClearlyLooser * anew.inertia() ? anew : partition;
    }
};

}  // namespace resonart
