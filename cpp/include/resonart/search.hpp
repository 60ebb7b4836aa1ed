// The search that every ART model shares.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "resonart/ledger.hpp"
#include "resonart/node.hpp"
#include "resonart/rows.hpp"

namespace resonart {

/// As epsilon, this leaves vigilance at its baseline.
inline constexpr double kNoMatchTracking = -kInfinity;
/// As epsilon, this asks for any higher match. A match of 1 may be equalled, so that identical rows
/// of different classes found one category for each class, and no more.
inline constexpr double kStrictMatchTracking = kInfinity;

/// ARTMAP's map field for one row: it objects to a category of another class.
/// The default one, for unsupervised learning, objects to nothing.
struct Teacher {
    const Ledger* ledger = nullptr;
    std::int64_t row_class = kNoClass;
    double epsilon = kNoMatchTracking;

    static Teacher of(const Rows& rows, std::size_t row, const Ledger& ledger, double epsilon) {
        return rows.has_classes() ? Teacher{&ledger, rows.class_of(row), epsilon} : Teacher{};
    }

    [[nodiscard]] bool accepts(Category category) const {
        return ledger == nullptr || ledger->records[category].class_index == row_class;
    }

    /// The vigilance that follows a wrong category's match.
    [[nodiscard]] double track(double match) const {
        return epsilon == kStrictMatchTracking ? std::nextafter(match, 1.0) : match + epsilon;
    }

    [[nodiscard]] bool knows_the_row() const { return ledger == nullptr || row_class != kNoClass; }
};

/// Returns the node that resonates with the input that `f2` holds, or none once all are reset.
template <class Field>
auto search(Field& f2, double baseline_vigilance, const Teacher& teacher = {})
    -> decltype(f2.highest_choice(baseline_vigilance)) {
    double vigilance = baseline_vigilance;
    while (const auto winner = f2.highest_choice(vigilance)) {
        if (winner->match >= vigilance) {
            if (teacher.accepts(winner->category)) {
                return winner;  // Resonance.
            }
            // Match tracking.
            vigilance = std::max(baseline_vigilance, teacher.track(winner->match));
        }
        f2.reset();
    }
    return std::nullopt;
}

}  // namespace resonart
