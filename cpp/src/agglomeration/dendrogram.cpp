#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "resonart/agglomerate.hpp"
#include "resonart/agglomeration/levels.hpp"

namespace resonart {

void Dendrogram::take(const Merges& merges) const {
    for (const Merge& merge : merges) {
        parents[merge.row] = merge.parent;
        heights[merge.row] = merge.height;
        keys[merge.row] = merge.key;
    }
}

void agglomerate(const Linkage& linkage, const Rows& rows, Workers& workers,
                 const Dendrogram& dendrogram) {
    workers.for_ranges(rows.count(), 1U << 16U, [&](std::size_t from, std::size_t to) {
        std::fill(dendrogram.parents + from, dendrogram.parents + to, kNoRow);
        std::fill(dendrogram.heights + from, dendrogram.heights + to, 0.0);
        std::fill(dendrogram.keys + from, dendrogram.keys + to, 0);
    });
    const auto take = [&](const Merges& merges) { dendrogram.take(merges); };
    run_levels(linkage, encode_groups(linkage, rows, 0, workers), 0, workers, take, rows.count());
}

Cut cut_for(const Dendrogram& dendrogram, std::size_t clusters, double of_copies) {
    std::vector<std::pair<double, std::uint64_t>> merges;
    std::size_t roots = 0;
    for (std::size_t row = 0; row < dendrogram.rows; ++row) {
        const std::int64_t parent = dendrogram.parents[row];
        if (parent == static_cast<std::int64_t>(row)) {
            ++roots;
        } else if (parent != kNoRow && dendrogram.heights[row] < of_copies) {
            merges.emplace_back(dendrogram.heights[row], dendrogram.keys[row]);
        }
    }
    const std::size_t undone = clusters - std::min(clusters, roots);
    if (undone >= merges.size()) {
        return {of_copies};
    }
    const auto lowest_kept = merges.begin() + static_cast<std::ptrdiff_t>(undone);
    std::nth_element(merges.begin(), lowest_kept, merges.end());
    return {lowest_kept->first, lowest_kept->second};
}

std::vector<std::int64_t> cut(const Dendrogram& dendrogram, const Cut& at, const Workers& workers,
                              Label* labels) {
    constexpr std::size_t kGrain = 1U << 14U;
    const auto is_joined = [&](std::int64_t row) {
        const double height = dendrogram.heights[row];
        return (height > at.height || (height == at.height && dendrogram.keys[row] >= at.key)) &&
               dendrogram.parents[row] != row;
    };
    workers.for_ranges(dendrogram.rows, kGrain, [&](std::size_t from, std::size_t to) {
        stop_if_cancelled();
        for (std::size_t row = from; row < to; ++row) {
            auto root = dendrogram.parents[row] == kNoRow ? kNoRow : static_cast<Label>(row);
            while (root != kNoRow && is_joined(root)) {
                root = dendrogram.parents[root];
            }
            labels[row] = root;
        }
    });
    // For each root, first its size and then its label.
    AlignedVector<std::uint32_t> of_root(dendrogram.rows);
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
