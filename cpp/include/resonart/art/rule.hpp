// What a model provides: a rule. Every rule derives from RuleBase, and adds
//
//     Input                       a row as F1 holds it, with data() for its memory
//     Screen                      how to rule categories out; NoScreen to begin with
//     encode(rows, row, input)    false for a blank row, which has no pattern
//     activate(input, category)   the exact choice and match, as a Node<Choice>
//     learn(input, winner)        returns whether choice or match can have changed
//     commit(input)               adds a category
//
// It may replace anything that RuleBase has. A change must claim its memory before it alters
// anything, so that std::bad_alloc leaves the rule valid.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "resonart/art/node.hpp"
#include "resonart/data/rows.hpp"
#include "resonart/data/table.hpp"
#include "resonart/runtime/dispatch.hpp"

namespace resonart {

/// One number for each category beside its prototype: a count, say, or a radius.
struct NamedArray {
    std::string name;
    std::vector<double> values;
};

using NamedArrays = std::vector<NamedArray>;

template <class RuleStorage>
class RuleBase {
   public:
    using Storage = RuleStorage;
    using Choice = double;
    static constexpr Domain kDomain = Domain::kReal;
    /// No lower match resonates, whatever the vigilance.
    static constexpr double kLeastMatch = -kInfinity;
    /// No match ever rises. That lets `fit` cache candidates.
    static constexpr bool kPrototypesOnlyShrink = false;
    /// Whether `learn` also takes a share of its rate.
    static constexpr bool kLearnsInPart = false;
    /// Whether it can be a network of means, and so has `gap_of(match)` and `gap_between`.
    static constexpr bool kHasGaps = false;

    [[nodiscard]] std::size_t width() const { return width_; }
    /// The memory that a typical row takes. It bears on speed alone.
    [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }
    [[nodiscard]] const Kernels& kernels() const { return *kernels_; }

    // Prototypes and arrays are the whole state. They are saved, pruned and restored together.

    [[nodiscard]] const Storage& prototypes() const { return prototypes_; }
    [[nodiscard]] const NamedArrays& arrays() const { return arrays_; }

    void restore(Storage prototypes, NamedArrays arrays) {
        prototypes_ = std::move(prototypes);
        arrays_ = std::move(arrays);
    }

    /// The response to one row: returns the category that takes it. Each `next_winner()` goes on
    /// with the search, and must come before any learning. engine/presentation.hpp has the rest.
    template <class Presentation>
    static std::optional<Category> respond(Presentation& row) {
        const auto winner = row.next_winner();
        if (!winner) {
            return row.commit();
        }
        row.learn(*winner);
        return winner->category;
    }

   protected:
    RuleBase(std::size_t width, std::size_t row_bytes, Storage empty, NamedArrays arrays = {})
        : prototypes_(std::move(empty)),
          arrays_(std::move(arrays)),
          width_(width),
          row_bytes_(row_bytes) {}

    Storage prototypes_;
    NamedArrays arrays_;

   private:
    const Kernels* kernels_ = &choose_kernels();
    std::size_t width_;
    std::size_t row_bytes_;
};

}  // namespace resonart
