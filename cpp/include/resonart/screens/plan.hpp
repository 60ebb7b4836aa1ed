// How a screen wants the rows cut into blocks. It bears on speed alone.
#pragma once

#include <cstddef>

namespace resonart {

struct BlockPlan {
    std::size_t rows;
    /// False where a learning pass does better to scan each row when its turn comes.
    bool screens_ahead;
};

/// Stands in for the lanes of a screen that only scans row by row.
struct NoLanes {};

}  // namespace resonart
