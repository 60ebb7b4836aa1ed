// How categories, clusters, rows and classes are numbered.
#pragma once

#include <cstdint>
#include <limits>

namespace resonart {

/// A category's place in the network. Places follow the order of birth.
using Category = std::uint32_t;

/// The id of a category or of a cluster. Unlike a place, it survives pruning.
using Label = std::int64_t;

inline constexpr Category kNoCategory = UINT32_MAX;
inline constexpr Label kNoCluster = -1;
inline constexpr std::int64_t kNoClass = -1;
inline constexpr std::int64_t kNoRow = -1;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace resonart
