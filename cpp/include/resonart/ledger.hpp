// What a network knows of its categories beside their prototypes.
#pragma once

#include <cstdint>
#include <vector>

#include "resonart/node.hpp"

namespace resonart {

inline constexpr std::int64_t kNoClass = -1;
inline constexpr std::int64_t kNoRow = -1;

struct Record {
    Label id;
    std::int64_t size;
    /// The clock when a row last resonated with the category, or founded it.
    std::int64_t last_resonance;
    /// The most central member in `fit`.
    std::int64_t representative;
    /// The class that ARTMAP maps the category to.
    std::int64_t class_index;
};

struct Ledger {
    /// One for each category, so the ids ascend.
    std::vector<Record> records;
    /// The number of rows presented so far.
    std::int64_t clock = 0;
    Label next_id = 0;
};

}  // namespace resonart
