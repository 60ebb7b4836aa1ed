// The steps of a fit over vectors that read the rows, in place.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <numeric>
#include <vector>

#include "resonart/agglomeration/vectors.hpp"
#include "sampling.hpp"
#include "settling.hpp"

namespace resonart {

/// A group for each picked row that is not blank. `header_of(pick)` gives its header.
template <class Coding, class HeaderOf>
Chunk encode_rows(const Geometry<Coding>& geometry, const Rows& rows, const Pick* picks,
                  std::size_t count, const HeaderOf& header_of) {
    rows.check_width(geometry.coding.width());
    Chunk chunk;
    chunk.reserve(count, count * geometry.coding.payload_words());
    typename Coding::Point point;
    for (std::size_t index = 0; index < count; ++index) {
        stop_if_cancelled();
        rows.prefetch_values(picks[std::min(index + 4, count - 1)].row);
        if (geometry.read(rows, picks[index].row, point)) {
            geometry.shorten(point);
            geometry.coding.encode(header_of(picks[index]), 0.0, point, chunk);
        }
    }
    return chunk;
}

template <class Coding>
ClusterSums sum_nearest(const Geometry<Coding>& geometry, const Rows& rows, const Picks& picks,
                        const Groups& means, const Workers& workers) {
    struct Total {
        std::mutex mutex;
        typename Coding::Sum sum;
        double weight = 0.0;
    };
    constexpr std::size_t kBlockRows = Nearest<Coding>::kBlockRows;
    const Coding& coding = geometry.coding;
    const auto centres = geometry.centres_of(means);
    const std::vector<double> halves = half_squares(coding, centres);
    Nearest<Coding> screen(coding, centres);
    screen.aim_at(centres, workers);
    // Where the sums are small, each range has its own, so that threads do not queue for them.
    const bool is_shared = means.size() * coding.width() > 4096;
    std::vector<Total> whole(means.size());
    workers.for_ranges(
        picks.size(), std::max<std::size_t>(kBlockRows, 1024),
        [&](std::size_t from, std::size_t to) {
            std::vector<Total> own(is_shared ? 0 : means.size());
            typename Nearest<Coding>::Block block;
            typename Coding::Point point;
            for (; from < to; from += kBlockRows) {
                const Chunk chunk =
                    encode_rows(geometry, rows, &picks[from], std::min(kBlockRows, to - from),
                                [](Pick pick) { return Group{0, pick.row, pick.weight, 0, 0}; });
                const Groups groups = ChunkView(chunk).groups();
                screen.clear(block);
                for (const Group* group : groups) {
                    coding.decode(*group, point);
                    screen.add(point, block);
                }
                screen.seal(block);
                const auto score = [&](std::size_t row, Category centre) {
                    return coding.dot(centres[centre], *groups[row]) - halves[centre];
                };
                const auto winners = screen.find(block, score);
                for (std::size_t row = 0; row < groups.size(); ++row) {
                    Total& total = (is_shared ? whole : own)[winners.centres[row]];
                    const auto lock =
                        is_shared ? std::unique_lock(total.mutex) : std::unique_lock<std::mutex>();
                    total.sum.add(coding, groups[row]->weight, *groups[row]);
                    total.weight += groups[row]->weight;
                }
            }
            for (std::size_t cluster = 0; cluster < own.size(); ++cluster) {
                if (own[cluster].weight > 0.0) {
                    const std::scoped_lock lock(whole[cluster].mutex);
                    whole[cluster].sum.add(coding, own[cluster].sum.total());
                    whole[cluster].weight += own[cluster].weight;
                }
            }
        });
    ClusterSums found{SparseTable(means.size()), std::vector<double>(means.size())};
    workers.for_each(means.size(), 64, [&](std::size_t cluster) {
        found.sums[cluster] = to_list<Coding>(whole[cluster].sum.total());
        found.weights[cluster] = whole[cluster].weight;
    });
    return found;
}

/// Prototypes and nodes are read in no order, and each would wait on far memory.
inline void prefetch_whole(const Vector& point) {
    prefetch(point.data(), point.size() * sizeof(double), kWholeRow);
}
inline void prefetch_whole(const SparseVector& /*point*/) {}
inline void prefetch_whole(const Group& node) {
    prefetch(&node, node.words * sizeof(Word), kWholeRow);
}

/// `trees` has one for each cluster, whose root is at the cluster's place.
template <class Coding>
bool present(const Geometry<Coding>& geometry, const Rows& rows, const Groups& means,
             const Groups& trees, Workers& workers, const Presented& out) {
    constexpr std::size_t kBlockRows = Nearest<Coding>::kBlockRows;
    rows.check_width(geometry.coding.width());
    const auto prototypes = geometry.prototypes_of(means);
    Nearest<Coding> screen(geometry.coding, prototypes);
    screen.aim_at(prototypes, workers);
    std::atomic<bool> has_ties{false};
    workers.for_ranges(
        rows.count(), std::max<std::size_t>(kBlockRows, 1024),
        [&](std::size_t row, std::size_t to) {
            workers.count_rows(to - row);
            typename Nearest<Coding>::Block block;
            std::vector<typename Coding::Point> points(kBlockRows);
            std::array<std::size_t, kBlockRows> places{};
            const auto match = [&](std::size_t lane, Category centre) {
                return geometry.match(points[lane], prototypes[centre]);
            };
            while (row < to) {
                stop_if_cancelled();
                std::size_t count = 0;
                screen.clear(block);
                for (; row < to && count < kBlockRows; ++row) {
                    out.labels[row] = kNoCluster;
                    out.matches[row] = 0.0;
                    out.leaves[row] = 0;
                    rows.prefetch_values(std::min(row + 2, to - 1));
                    if (geometry.read(rows, row, points[count])) {
                        screen.add(points[count], block);
                        places[count++] = row;
                    }
                }
                screen.seal(block);
                const auto winners = screen.find(block, match);
                if (winners.is_tied.any()) {
                    has_ties = true;
                }
                for (std::size_t lane = 0; lane < count; ++lane) {
                    prefetch_whole(prototypes[winners.centres[std::min(lane + 1, count - 1)]]);
                    const Category centre = winners.centres[lane];
                    const double score = winners.scores[lane];
                    out.labels[places[lane]] = out.leaves[places[lane]] = centre;
                    out.matches[places[lane]] = score > -kInfinity ? score : match(lane, centre);
                }
                // A step for every row at a time, so that the products need not wait for each
                // other.
                for (bool has_moved = true; std::exchange(has_moved, false);) {
                    for (std::size_t lane = 0; lane < count; ++lane) {
                        prefetch_whole(*trees[out.leaves[places[std::min(lane + 1, count - 1)]]]);
                        std::uint32_t& leaf = out.leaves[places[lane]];
                        if (const Group& node = *trees[leaf]; node.row != 0) {
                            const double place = geometry.coding.dot(points[lane], node);
                            leaf = node.row + (place > scatter_of(node) ? 1 : 0);
                            has_moved = true;
                        }
                    }
                }
            }
        });
    return has_ties;
}

}  // namespace resonart
