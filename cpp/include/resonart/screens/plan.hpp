// Small parts that the screens share. They bear on speed alone.
#pragma once

#include <cstddef>

#include "resonart/node.hpp"

namespace resonart {

/// How a screen wants the rows cut into blocks.
struct BlockPlan {
    std::size_t rows;
    /// False where a learning pass does better to scan each row when its turn comes.
    bool screens_ahead;
    /// False where a learning pass has too little to screen for other threads to be of help.
    bool is_shared = true;
};

/// For a screen that has no bound on one category that is cheaper than its activation.
template <class Rule>
auto exact_bounds(const Rule& rule, const typename Rule::Input& input) {
    return [&](Category category) { return rule.activate(input, category); };
}

/// Stands in for the lanes of a screen that only scans row by row.
struct NoLanes {};

}  // namespace resonart
