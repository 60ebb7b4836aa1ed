// ARTMAP's map field, which objects to a category of another class than the row's.
#pragma once

#include <cmath>
#include <cstdint>

#include "resonart/art/categories.hpp"
#include "resonart/data/rows.hpp"

namespace resonart {

/// As epsilon, this leaves vigilance at its baseline.
inline constexpr double kNoMatchTracking = -kInfinity;
/// As epsilon, this asks for any higher match. A match of 1 may be equalled, so that identical rows
/// of different classes found one category for each class, and no more.
inline constexpr double kStrictMatchTracking = kInfinity;

/// For one row. The default one, for unsupervised learning, objects to nothing.
struct MapField {
    const CategoryTable* categories = nullptr;
    std::int64_t row_class = kNoClass;
    double epsilon = kNoMatchTracking;

    static MapField of(const Rows& rows, std::size_t row, const CategoryTable& categories,
                       double epsilon = kNoMatchTracking) {
        return rows.has_classes() ? MapField{&categories, rows.class_of(row), epsilon} : MapField{};
    }

    [[nodiscard]] bool accepts(Category category) const {
        return categories == nullptr || categories->records[category].class_index == row_class;
    }

    /// False for a row of no class, among rows that have classes.
    [[nodiscard]] bool admits_row() const { return categories == nullptr || row_class != kNoClass; }

    /// The vigilance that follows a wrong category's match.
    [[nodiscard]] double track(double match) const {
        return epsilon == kStrictMatchTracking ? std::nextafter(match, 1.0) : match + epsilon;
    }
};

}  // namespace resonart
