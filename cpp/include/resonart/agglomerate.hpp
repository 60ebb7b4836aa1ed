// AgglomerativeART: a falling vigilance. Each level's clusters are the inputs of the next, so the
// closest things join first. The result is a tree of merges, which can be cut at any height.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"

namespace resonart {

/// A merge's height is a match. Identical rows merge at this one.
inline constexpr double kHighest = 1.0;

/// The caller's arrays, with one entry for each row: the merge that ended the group it founded.
struct Dendrogram {
    std::size_t rows;
    /// kNoRow for a blank row, and the row itself for a root.
    std::int64_t* parents;
    double* heights;
    std::uint64_t* keys;

    void take(const Merges& merges) const;
};

/// For sets. agglomeration/vectors.hpp has the call for vectors.
void agglomerate(const Linkage& linkage, const Rows& rows, Workers& workers,
                 const Dendrogram& dendrogram);

/// Writes the key that each row has in a dendrogram, or 0 for a blank one.
void find_keys(const Linkage& linkage, const Rows& rows, const Workers& workers,
               std::uint64_t* keys);

/// Keeps the merges that are higher, and those of this height from `key` on.
struct Cut {
    double height;
    std::uint64_t key = 0;
};

/// The cut that leaves `clusters`, or the nearest number that any does. None undoes a merge at
/// kHighest, so identical rows stay together.
Cut cut_for(const Dendrogram& dendrogram, std::size_t clusters);

struct CutCounts {
    std::size_t clusters;
    std::size_t singletons;
    std::size_t largest;
};

/// What each cut leaves, in one sweep. The cuts must descend.
std::vector<CutCounts> counts_for_cuts(const Dendrogram& dendrogram, const std::vector<Cut>& cuts);

/// Numbers the clusters from the largest, with ties by content, and returns their sizes.
std::vector<std::int64_t> cut(const Dendrogram& dendrogram, const Cut& threshold,
                              const Workers& workers, Label* labels);

}  // namespace resonart
