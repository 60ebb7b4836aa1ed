// What the members of a cluster of binary rows say of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/data/ids.hpp"
#include "resonart/data/rows.hpp"

namespace resonart {

/// For each cluster, the row with the highest Tanimoto similarity to its mates, taken as the sum of
/// the overlaps over the sum of the unions. Column sums give both, so the time is linear. A tie
/// goes to the first row, and an empty cluster gets -1. The rows must have been checked.
std::vector<std::int64_t> central_members(const Rows& rows, const Label* labels,
                                          std::size_t clusters, const Workers& workers);

}  // namespace resonart
