// The interface of a screen: a fast way to rule categories out. A screen may keep too many
// candidates, never too few, so it bears on speed alone.
//
// A screen hands its candidates to a *sink*, one for each row, which has
//
//     vigilance(), bar()   its demands: a lower match, or a lower choice, is of no interest
//     first()              nor is an earlier category
//     offer(node)          takes a candidate, exact or a bound; true if the demands rose
//
// A screen that reads the demands again after an offer must offer in ascending order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "resonart/screens/block.hpp"

namespace resonart {

/// A rule's screen derives from this one, which rules nothing out, and replaces what it improves.
template <class Rule>
class NoScreen {
   public:
    /// The loop over a block of rows: RowByRow, or InLanes for a screen that has `Lanes`.
    template <class Sink>
    using Loop = RowByRow<Rule, Sink>;
    static constexpr bool kHasLanes = false;
    static constexpr bool kPrunes = false;

    explicit NoScreen(const Rule& /*rule*/) {}

    /// Offers one row's candidates.
    template <class Sink>
    void scan(const Rule& rule, const typename Rule::Input& input, Sink& sink) const {
        for (Category category = sink.first(); category < rule.prototypes().size(); ++category) {
            stop_if_cancelled();
            sink.offer(rule.activate(input, category));
        }
    }

    /// A function that bounds one category's activation for this input.
    static auto bounds_for(const Rule& rule, const typename Rule::Input& input) {
        return [&](Category category) { return rule.activate(input, category); };
    }

    /// Before a category learns the input, or is born of it: claims what `update` will need.
    void reserve(const Rule& /*rule*/, const typename Rule::Input& /*input*/,
                 Category /*category*/) {}
    void update(const Rule& /*rule*/, Category /*category*/) {}
    /// Between blocks: may index the prototypes anew, to suit them and this vigilance.
    void adapt(const Rule& /*rule*/, double /*vigilance*/, const Workers& /*workers*/) {}
    void prefetch(Category /*category*/) const {}

    static std::size_t block_rows(Category /*categories*/, std::size_t threads) {
        return 16 * threads;
    }
    /// False where a learning pass does better to scan each row when its turn comes.
    static bool screens_ahead(Category /*categories*/) { return false; }
    /// True where threads cannot help a pass in which most rows move a prototype.
    static bool is_small(Category /*categories*/) { return false; }
    /// Rows of one kind go into lanes together.
    static std::uint32_t kind_of(const typename Rule::Input& /*input*/) { return 0; }
};

/// For the functions, compiled but never called, in which screens declare what they ask of a rule.
template <class Type>
void expect(const Type& /*value*/) {}

}  // namespace resonart
