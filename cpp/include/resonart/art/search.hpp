// The search that every ART model shares.
#pragma once

#include <algorithm>
#include <optional>

#include "resonart/art/map_field.hpp"

namespace resonart {

/// Returns the node that resonates with the input that `f2` holds, or none once all are reset.
template <class Field>
auto search(Field& f2, double baseline_vigilance, const MapField& map_field = {})
    -> decltype(f2.highest_choice(baseline_vigilance)) {
    double vigilance = baseline_vigilance;
    while (const auto winner = f2.highest_choice(vigilance)) {
        if (winner->match >= vigilance) {
            if (map_field.accepts(winner->category)) {
                return winner;  // Resonance.
            }
            // Match tracking.
            vigilance = std::max(baseline_vigilance, map_field.track(winner->match));
        }
        f2.reset();
    }
    return std::nullopt;
}

}  // namespace resonart
