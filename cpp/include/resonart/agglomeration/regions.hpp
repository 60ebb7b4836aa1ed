// Large inputs are cut into regions of similar groups, and each region goes through a stage of
// levels by itself. Regions need no word from each other, so the same steps run on one machine's
// threads or on many machines, with the same result.
#pragma once

#include <cstddef>
#include <vector>

#include "resonart/agglomeration/levels.hpp"

namespace resonart {

/// A chunk for each leaf of the tree, which `grow_tree` has made at the stage's `regions`.
std::vector<Chunk> split_by_region(const Linkage& linkage, const Chunks& chunks, ChunkView tree,
                                   const Stage& stage);

/// Runs the stage's levels in each region, and returns the groups that are left.
std::vector<Chunk> run_regions(const Linkage& linkage, std::vector<HeldGroups> regions,
                               const Stage& stage, Workers& workers, const TakeMerges& take,
                               std::size_t rows = 0);

/// Every stage and level. Where there are regions, only some of them are in memory at a time.
void agglomerate_rows(const Linkage& linkage, const Rows& rows, Workers& workers,
                      const TakeMerges& take);

}  // namespace resonart
