// The end of agglomeration over vectors, when the groups are few: the cheapest pair at a time.
#pragma once

#include <vector>

#include "vector_coding.hpp"

namespace resonart {

/// Those of each pair of points, row by row, in the upper triangle.
std::vector<double> all_products(const DenseCoding& coding, const std::vector<Vector>& points,
                                 const Workers& workers);
std::vector<double> all_products(const SparseCoding& coding, const SparseTable& points,
                                 const Workers& workers);

void merge_cheapest_first(std::vector<Group> groups, std::vector<double> products, Merges& merges);

}  // namespace resonart
