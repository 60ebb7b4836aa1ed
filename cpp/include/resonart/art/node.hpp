// A node of the recognition field F2, as one input activates it.
#pragma once

#include <cstdint>

#include "resonart/data/ids.hpp"

namespace resonart {

template <class Choice>
struct Node {
    Choice choice;
    double match;
    Category category;
    /// False while choice and match are only a screen's upper bounds.
    bool exact = true;
    /// How many rows of the block had been resolved when the values were taken.
    std::uint16_t taken_after = 0;
};

/// Negative, zero or positive. A rule whose choice is not a double overloads this.
inline int compare_choices(double left, double right) {
    return static_cast<int>(left > right) - static_cast<int>(left < right);
}

/// Lateral inhibition: the higher choice wins, and a tie goes to the older category.
template <class Choice>
bool outranks(const Node<Choice>& left, const Node<Choice>& right) {
    const int order = compare_choices(left.choice, right.choice);
    return order > 0 || (order == 0 && left.category < right.category);
}

}  // namespace resonart
