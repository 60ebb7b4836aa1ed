// Sizes that bear on speed alone. Tests shrink them, so that a few rows cross blocks and overflow
// lists. They hold for the whole process, and must not change during a call.
#pragma once

#include <cstddef>

namespace resonart {

struct Tuning {
    /// 0 leaves it to the screen. Otherwise a power of two, and every block is screened ahead.
    std::size_t block_rows = 0;
    /// The candidates that a row's shortlist keeps when it overflows.
    std::size_t list_capacity = 16;
    /// With fewer categories, finding their principal axes would not pay.
    std::size_t fewest_to_project = 8192;
};

inline Tuning& tuning() {
    static Tuning current;
    return current;
}

}  // namespace resonart
