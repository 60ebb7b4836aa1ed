// The end of agglomeration over vectors, when the groups are few: the cheapest pair at a time.
#pragma once

#include <vector>

#include "resonart/agglomeration/linkage.hpp"

namespace resonart {

/// `products` has those of each pair of centres, row by row, in its upper triangle.
Scores merge_cheapest_first(std::vector<Group> groups, const std::vector<double>& scatters,
                            std::vector<double> products, Merges& merges);

}  // namespace resonart
