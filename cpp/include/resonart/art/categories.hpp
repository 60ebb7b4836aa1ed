// What a network knows of its categories beside their weights.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "resonart/data/ids.hpp"

namespace resonart {

struct CategoryRecord {
    Label id;
    std::int64_t size;
    /// The clock when a row last resonated with the category, or founded it.
    std::int64_t last_resonance;
    /// The most central member in `fit`.
    std::int64_t representative;
    /// The class that the map field gives the category.
    std::int64_t class_index;
    /// The label that its rows get: its own id, unless the model makes clusters of several.
    Label cluster;
};

struct CategoryTable {
    /// One for each category, so the ids ascend.
    std::vector<CategoryRecord> records;
    /// The number of rows presented so far.
    std::int64_t clock = 0;
    Label next_id = 0;
    /// In a regressor's network of means: for each target, each category's mean.
    std::vector<std::vector<double>> targets{};  // NOLINT(*-member-init): may be left out

    [[nodiscard]] Category size() const { return static_cast<Category>(records.size()); }

    [[nodiscard]] std::optional<Category> find(Label id) const {
        const auto found =
            std::partition_point(records.begin(), records.end(),
                                 [=](const CategoryRecord& record) { return record.id < id; });
        if (found == records.end() || found->id != id) {
            return std::nullopt;
        }
        return static_cast<Category>(found - records.begin());
    }
};

}  // namespace resonart
