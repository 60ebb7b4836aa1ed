#include <algorithm>
#include <tuple>
#include <utility>

#include "resonart/agglomerate.hpp"
#include "resonart/agglomeration/regions.hpp"

namespace resonart {
namespace {

bool keeps(const Cut& cut, const Dendrogram& dendrogram, std::size_t row) {
    const double height = dendrogram.heights[row];
    return height > cut.height || (height == cut.height && dendrogram.keys[row] >= cut.key);
}

bool has_merged(const Dendrogram& dendrogram, std::size_t row) {
    const std::int64_t parent = dendrogram.parents[row];
    return parent != kNoRow && parent != static_cast<std::int64_t>(row);
}

/// The clusters' sizes, as merges are made again in any order.
class Replay {
   public:
    explicit Replay(const Dendrogram& dendrogram)
        : parents_(dendrogram.parents), nodes_(dendrogram.rows) {
        for (std::uint32_t row = 0; row < dendrogram.rows; ++row) {
            nodes_[row] = {row, 1};
            clusters += parents_[row] == kNoRow ? 0 : 1;
        }
    }

    void prefetch(std::uint32_t row) const { __builtin_prefetch(&nodes_[parents_[row]]); }

    /// Makes the merge that ended this row's group. Returns the two sizes that it joined.
    std::pair<std::size_t, std::size_t> merge(std::uint32_t row) {
        auto root = static_cast<std::uint32_t>(parents_[row]);
        while (nodes_[root].joined != root) {
            root = nodes_[root].joined = nodes_[nodes_[root].joined].joined;
        }
        --clusters;
        nodes_[row].joined = root;
        const std::uint32_t size = nodes_[row].size;
        return {std::exchange(nodes_[root].size, nodes_[root].size + size), size};
    }

    std::size_t clusters = 0;

   private:
    struct Entry {
        std::uint32_t joined;
        std::uint32_t size;
    };

    const std::int64_t* parents_;
    AlignedVector<Entry> nodes_;
};

}  // namespace

void Dendrogram::take(const Merges& merges) const {
    for (const Merge& merge : merges) {
        parents[merge.row] = merge.parent;
        heights[merge.row] = merge.height;
        keys[merge.row] = merge.key;
    }
}

void agglomerate(const Linkage& linkage, const Rows& rows, Workers& workers,
                 const Dendrogram& dendrogram) {
    workers.begin_phase("reading the rows");
    workers.for_ranges(rows.count(), 1U << 16U, [&](std::size_t from, std::size_t to) {
        std::fill(dendrogram.parents + from, dendrogram.parents + to, kNoRow);
        std::fill(dendrogram.heights + from, dendrogram.heights + to, 0.0);
        std::fill(dendrogram.keys + from, dendrogram.keys + to, 0);
    });
    agglomerate_rows(linkage, rows, workers,
                     [&](const Merges& merges) { dendrogram.take(merges); });
}

void find_keys(const Linkage& linkage, const Rows& rows, const Workers& workers,
               std::uint64_t* keys) {
    linkage.check(rows, workers);
    workers.for_ranges(rows.count(), 256, [&](std::size_t from, std::size_t to) {
        std::fill(keys + from, keys + to, 0);
        const Chunk chunk = linkage.encode(rows, from, to, 0);
        ChunkView(chunk).for_each([&](const Group& group) { keys[group.row] = group.key; });
    });
}

Cut cut_for(const Dendrogram& dendrogram, std::size_t clusters) {
    std::vector<std::pair<double, std::uint64_t>> merges;
    std::size_t roots = 0;
    for (std::size_t row = 0; row < dendrogram.rows; ++row) {
        const std::int64_t parent = dendrogram.parents[row];
        if (parent == static_cast<std::int64_t>(row)) {
            ++roots;
        } else if (parent != kNoRow && dendrogram.heights[row] < kHighest) {
            merges.emplace_back(dendrogram.heights[row], dendrogram.keys[row]);
        }
    }
    const std::size_t undone = clusters - std::min(clusters, roots);
    if (undone >= merges.size()) {
        return {kHighest};
    }
    const auto lowest_kept = merges.begin() + static_cast<std::ptrdiff_t>(undone);
    std::nth_element(merges.begin(), lowest_kept, merges.end());
    return {lowest_kept->first, lowest_kept->second};
}

std::vector<CutCounts> counts_for_cuts(const Dendrogram& dendrogram, const std::vector<Cut>& cuts) {
    std::vector<std::vector<std::uint32_t>> first_kept(cuts.size() + 1);
    for (std::uint32_t row = 0; row < dendrogram.rows; ++row) {
        if (has_merged(dendrogram, row)) {
            const auto undoes = [&](const Cut& cut) { return !keeps(cut, dendrogram, row); };
            first_kept[std::partition_point(cuts.begin(), cuts.end(), undoes) - cuts.begin()]
                .push_back(row);
        }
    }
    first_kept.pop_back();
    Replay replay(dendrogram);
    std::size_t singletons = replay.clusters;
    std::size_t largest = std::min<std::size_t>(singletons, 1);
    std::vector<CutCounts> counts;
    for (const auto& rows : first_kept) {
        for (std::size_t index = 0; index < rows.size(); ++index) {
            replay.prefetch(rows[std::min(index + 16, rows.size() - 1)]);
            const auto [left, right] = replay.merge(rows[index]);
            singletons -= (left == 1 ? 1 : 0) + (right == 1 ? 1 : 0);
            largest = std::max(largest, left + right);
        }
        counts.push_back({replay.clusters, singletons, largest});
    }
    return counts;
}

std::vector<std::int64_t> cut(const Dendrogram& dendrogram, const Cut& threshold,
                              const Workers& workers, Label* labels) {
    constexpr std::size_t kGrain = 1U << 14U;
    workers.begin_phase("cutting the tree");
    // For each row, first the one that it joined; then for each root, its size and its label.
    UnfilledVector<std::uint32_t> of_root(dendrogram.rows);
    workers.for_each(dendrogram.rows, kGrain, [&](std::size_t row) {
        const bool is_joined = has_merged(dendrogram, row) && keeps(threshold, dendrogram, row);
        of_root[row] = static_cast<std::uint32_t>(is_joined ? dendrogram.parents[row] : row);
    });
    workers.for_ranges(dendrogram.rows, kGrain, [&](std::size_t from, std::size_t to) {
        stop_if_cancelled();
        std::copy(&of_root[from], of_root.data() + to, labels + from);
        // One step for every row at a time, so that the reads need not wait for each other.
        for (bool moved = true; std::exchange(moved, false);) {
            for (std::size_t row = from; row < to; ++row) {
                const Label next = of_root[labels[row]];
                moved |= next != std::exchange(labels[row], next);
            }
        }
        for (std::size_t row = from; row < to; ++row) {
            labels[row] = dendrogram.parents[row] == kNoRow ? kNoRow : labels[row];
        }
    });
    std::fill(of_root.begin(), of_root.end(), 0);
    for (std::size_t row = 0; row < dendrogram.rows; ++row) {
        if (labels[row] != kNoRow) {
            ++of_root[labels[row]];
        }
    }
    std::vector<std::tuple<std::int64_t, std::uint64_t, std::size_t>> roots;
    for (std::size_t row = 0; row < dendrogram.rows; ++row) {
        if (of_root[row] > 0) {
            roots.emplace_back(-std::int64_t{of_root[row]}, dendrogram.keys[row], row);
        }
    }
    std::sort(roots.begin(), roots.end());
    std::vector<std::int64_t> sizes;
    for (const auto& [negated_size, key, root] : roots) {
        of_root[root] = static_cast<std::uint32_t>(sizes.size());
        sizes.push_back(-negated_size);
    }
    workers.for_ranges(dendrogram.rows, kGrain, [&](std::size_t from, std::size_t to) {
        std::transform(labels + from, labels + to, labels + from, [&](Label root) {
            return root == kNoRow ? kNoCluster : Label{of_root[root]};
        });
    });
    return sizes;
}

}  // namespace resonart
