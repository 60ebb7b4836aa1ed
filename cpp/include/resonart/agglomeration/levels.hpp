// The steps of one level, whose shards the threads share.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"

namespace resonart {

/// It is called from several threads.
using TakeMerges = std::function<void(const Merges&)>;

inline constexpr std::size_t kEncodedAtOnce = 4096;

std::vector<Chunk> encode_groups(const Linkage& linkage, const Rows& rows, std::size_t first_row,
                                 const Workers& workers);

/// The groups that the level's hash picks: a fixed number for each shard, on average.
Chunk sample_groups(const Chunks& chunks, const Level& level, const Workers& workers);

/// The tree whose leaves are the level's shards. It depends on the sampled groups alone.
Chunk grow_tree(const Linkage& linkage, const Chunks& samples, const Level& level,
                const Workers& workers);

/// Such a tree for each set of groups, with its root at the set's place. Writes each leaf's groups
/// to `members`, by its place.
Chunk grow_forest(const Linkage& linkage, std::vector<Groups> sets, const Level& level,
                  const Workers& workers, std::vector<Groups>& members);

/// The levels from `first` up to `end`. Returns the groups that are left. As progress, each level
/// counts for `rows` rows.
HeldGroups run_levels(const Linkage& linkage, HeldGroups groups, std::size_t first, std::size_t end,
                      Workers& workers, const TakeMerges& take, std::size_t rows = 0);

/// Every level from `first` on, and the linkage's conclusion.
void finish_levels(const Linkage& linkage, HeldGroups groups, std::size_t first, Workers& workers,
                   const TakeMerges& take, std::size_t rows = 0);

}  // namespace resonart
