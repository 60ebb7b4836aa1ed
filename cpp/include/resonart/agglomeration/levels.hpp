// The steps of one level. Shards need no word from each other, so the same steps run on one
// machine's threads or on many machines, with the same result.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"

namespace resonart {

/// It is called from several threads.
using TakeMerges = std::function<void(const Merges&)>;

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

/// Copies each shard, whole, to one of the destinations.
std::vector<Chunk> partition_shards(const Linkage& linkage, const Chunks& chunks, ChunkView tree,
                                    const Level& level, std::size_t destinations,
                                    const Workers& workers);

/// Makes the pass over each shard. As progress, the level counts for `rows` rows.
std::vector<Chunk> merge_shards(const Linkage& linkage, const Chunks& chunks, ChunkView tree,
                                const Level& level, Workers& workers, const TakeMerges& take,
                                std::size_t rows = 0);

/// Every level from `first_level` on, and the linkage's conclusion. If `owned` holds the chunks,
/// their memory goes back after the first level.
void run_levels(const Linkage& linkage, Chunks chunks, std::size_t first_level, Workers& workers,
                const TakeMerges& take, std::size_t rows = 0, std::vector<Chunk> owned = {});

}  // namespace resonart
