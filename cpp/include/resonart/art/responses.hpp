// Two responses to a row that can stand in for any rule's own `respond`. Each returns the category
// that takes the row.
#pragma once

#include <optional>

#include "resonart/art/node.hpp"

namespace resonart {

/// Dual vigilance: a winner short of the upper vigilance founds a category in its own cluster.
template <class Presentation>
std::optional<Category> respond_with_dual_vigilance(Presentation& row, double upper_vigilance) {
    const auto winner = row.next_winner();
    if (!winner) {
        return row.commit();
    }
    if (winner->match < upper_vigilance) {
        return row.commit(winner->category);
    }
    row.learn(*winner);
    return winner->category;
}

/// TopoART: a second winner is linked to the first, and learns at a share of the rate.
template <class Presentation>
std::optional<Category> respond_with_links(Presentation& row) {
    const auto winner = row.next_winner();
    if (!winner) {
        return row.commit();
    }
    auto second = winner;
    while (second && second->category == winner->category) {  // In ART3 it may win again.
        second = row.next_winner();
    }
    if (second) {
        row.link(*winner, *second);
    }
    row.learn(*winner);
    return winner->category;
}

}  // namespace resonart
