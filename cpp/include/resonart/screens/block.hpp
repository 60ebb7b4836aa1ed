// A block of rows, each encoded and with a sink for its candidates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "resonart/art/long_term_memory.hpp"
#include "resonart/runtime/tuning.hpp"
#include "resonart/runtime/workers.hpp"

namespace resonart {

/// Node::taken_after counts a block's rows in 16 bits.
inline constexpr std::size_t kLargestBlock = 32768;

inline std::size_t tuned_block_rows(std::size_t wanted) {
    return std::min(tuning().block_rows > 0 ? tuning().block_rows : wanted, kLargestBlock);
}

using RowTask = std::function<void(std::size_t)>;

/// Calls `task` for each row of a block, in parallel.
inline void for_each_row(std::size_t count, const Workers& workers, const RowTask& task) {
    workers.for_each(count, std::clamp<std::size_t>(count / (4 * workers.threads()), 1, 64), task);
}

/// The key of a blank row. Any other's is twice its kind, plus 1 if it has a bar or need not meet
/// every category.
inline constexpr std::uint32_t kBlankKey = UINT32_MAX;

template <class Rule, class Sink>
class Block {
   public:
    using Input = typename Rule::Input;

    [[nodiscard]] std::size_t size() const { return keys_.size(); }
    [[nodiscard]] const Input& input(std::size_t row) const { return inputs_[row]; }
    Sink& sink(std::size_t row) { return sinks_[row]; }
    [[nodiscard]] const std::vector<std::uint32_t>& keys() const { return keys_; }
    /// A blank row, all zeros, has no pattern to match or to learn.
    [[nodiscard]] bool is_blank(std::size_t row) const { return keys_[row] == kBlankKey; }

    /// Encodes `count` rows from `begin`. `open(row)` must open the row's sink.
    template <class Open>
    void encode(const Rule& rule, const Rows& rows, std::size_t begin, std::size_t count,
                const Workers& workers, const Open& open) {
        keys_.resize(count);
        inputs_.resize(std::max(inputs_.size(), count));
        sinks_.resize(inputs_.size());
        for_each_row(count, workers, [&](std::size_t row) {
            const bool has_pattern = rule.encode(rows, begin + row, inputs_[row]);
            open(row);
            const bool is_spared = sinks_[row].first() > 0 || sinks_[row].bar() > -kInfinity;
            keys_[row] = has_pattern
                             ? (2 * Rule::Screen::kind_of(inputs_[row])) + (is_spared ? 1 : 0)
                             : kBlankKey;
        });
    }

   private:
    std::vector<Input> inputs_;
    std::vector<Sink> sinks_;
    std::vector<std::uint32_t> keys_;
};

/// The plain loop over a block.
template <class Rule, class Sink>
class RowByRow {
   public:
    RowByRow(const LongTermMemory<Rule>& memory, Block<Rule, Sink>& block)
        : memory_(memory), block_(block) {}

    /// Offers each row's sink its candidates, then calls `finish(row)`. Blank rows are left out.
    void screen(const Workers& workers, const RowTask& finish) {
        for_each_row(block_.size(), workers, [&](std::size_t row) {
            if (!block_.is_blank(row)) {
                memory_.screen().scan(memory_.rule(), block_.input(row), block_.sink(row));
                finish(row);
            }
        });
    }

    /// Whether `rescreen` can follow `screen`.
    static bool can_rescreen() { return false; }
    /// Screens one category, just born or moved, against the rows after `resolved_row`.
    void rescreen(Category /*category*/, std::size_t /*resolved_row*/, bool /*is_newborn*/) {}

   protected:
    const LongTermMemory<Rule>& memory_;
    Block<Rule, Sink>& block_;
};

}  // namespace resonart
