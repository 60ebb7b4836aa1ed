// One ART1 pass over a shard of groups. An input and a category are both a template t and the size
// s of the largest member:
//
//     match = |t1 and t2| / max(s1, s2)      learning: t <- t1 and t2,  s <- max(s1, s2)
//
// Inputs ascend by s, so the overlap that is needed only rises, and one pass settles the shard.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"
#include "set_coding.hpp"

namespace resonart {

Chunk merge_sets(const Groups& shard, std::size_t width, double l, double vigilance,
                 Merges& merges);

}  // namespace resonart
