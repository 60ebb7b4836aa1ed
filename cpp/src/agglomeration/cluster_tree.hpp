// The dendrogram of a fit over vectors: Ward's merges within each cluster, and then among them. So
// one of its cuts is the clustering itself.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "geometry.hpp"
#include "resonart/agglomerate.hpp"
#include "ward_tree.hpp"

namespace resonart {

/// `leaves` has each cluster's, named by the rows that found them. Writes those rows' entries, and
/// returns the cut that gives the clusters.
template <class Coding>
Cut join_leaves(const Linkage& linkage, const Geometry<Coding>& geometry,
                const std::vector<Groups>& leaves, Workers& workers, const Dendrogram& dendrogram) {
    const auto name_rows = [](const WardTree& tree, const Groups& groups) {
        Merges merges = tree.merges();
        for (Merge& merge : merges) {
            merge.row = groups[merge.row]->row;
            merge.parent = groups[merge.parent]->row;
        }
        return merges;
    };
    std::vector<Merges> of_cluster(leaves.size());
    std::vector<Chunk> means(leaves.size());
    workers.for_each(leaves.size(), 1, [&](std::size_t cluster) {
        Workers alone;
        const WardTree tree(linkage, leaves[cluster], alone);
        of_cluster[cluster] = name_rows(tree, leaves[cluster]);
        encode_mean(geometry.coding, *leaves[cluster][tree.root()], leaves[cluster],
                    means[cluster]);
    });
    Merges within;
    double scatter = 0.0;
    for (std::size_t cluster = 0; cluster < leaves.size(); ++cluster) {
        within.insert(within.end(), of_cluster[cluster].begin(), of_cluster[cluster].end());
        for (const Group* leaf : leaves[cluster]) {
            scatter += scatter_of(*leaf);
        }
    }
    std::sort(within.begin(), within.end(), is_cheaper);
    const Groups clusters = groups_in(means);
    const WardTree among(linkage, clusters, workers);
    const double weight = total_weight(clusters);
    double height = kHighest;
    const auto take = [&](Merges merges, bool may_be_copies) {
        for (Merge& merge : merges) {
            scatter -= merge.height;
            if (merge.height < 0.0 || !may_be_copies) {
                height = std::min(geometry.typical_match(scatter / weight),
                                  std::nextafter(height, -kInfinity));
            }
            merge.height = height;
        }
        dendrogram.take(merges);
        return height;
    };
    const Cut cut{take(std::move(within), true)};
    take(name_rows(among, clusters), false);
    const Group& root = *clusters[among.root()];
    dendrogram.take({{root.key, 0.0, root.row, root.row}});
    return cut;
}

}  // namespace resonart
