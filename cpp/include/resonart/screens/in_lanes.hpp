// The loop of the screens that lay a batch of rows across the lanes of their vectors. Such a screen
// has `lanes()`, and a class `Lanes` with
//
//     load(rule, screen, count, input_of)        takes a batch of rows
//     demand(rule, lane, vigilance, bar)         sets one row's demands
//     screen(rule, screen, first, last, visit)   calls visit(lane, node) for each candidate
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/screens/block.hpp"

namespace resonart {

/// Orders the rows that are not blank: first those that must meet every category, with no bar; then
/// like joins like.
void order_by_key(const std::vector<std::uint32_t>& keys, std::vector<std::uint32_t>& rows);

template <class Rule, class Sink>
class InLanes : public RowByRow<Rule, Sink> {
   public:
    using RowByRow<Rule, Sink>::RowByRow;

    /// For fewer rows, laying them across lanes costs more than scanning them one by one.
    [[nodiscard]] bool can_rescreen() const {
        return memory_.screen().lanes() > 0 && block_.size() >= 8;
    }

    void screen(const Workers& workers, const RowTask& finish) {
        if (!can_rescreen()) {
            RowByRow<Rule, Sink>::screen(workers, finish);
            return;
        }
        order_by_key(block_.keys(), rows_);
        const std::size_t lanes = memory_.screen().lanes();
        batch_count_ = divide_up(rows_.size(), lanes);
        batches_.resize(std::max(batches_.size(), batch_count_));
        workers.for_each(batch_count_, 1, [&](std::size_t index) {
            batches_[index].rows = &rows_[index * lanes];
            batches_[index].count = std::min(lanes, rows_.size() - (index * lanes));
            screen_batch(batches_[index], finish);
        });
    }

    void rescreen(Category category, std::size_t resolved_row, bool is_newborn) {
        // A prototype that only shrank can be news only to the rows that had to rank.
        const bool only_shrank = Rule::kPrototypesOnlyShrink && !is_newborn;
        for (std::size_t index = 0; index < batch_count_; ++index) {
            Batch& batch = batches_[index];
            if (batch.last_row <= resolved_row || (only_shrank && !batch.ranks)) {
                continue;
            }
            load(batch);
            const auto amend = [&](std::size_t lane, auto node) {
                Sink& sink = block_.sink(batch.rows[lane]);
                if (batch.rows[lane] > resolved_row && !(only_shrank && sink.is_complete())) {
                    node.taken_after = static_cast<std::uint16_t>(resolved_row + 1);
                    sink.amend(node, !is_newborn);
                }
            };
            batch.lanes.screen(memory_.rule(), memory_.screen(), category, category + 1, amend);
        }
    }

   private:
    using RowByRow<Rule, Sink>::memory_;
    using RowByRow<Rule, Sink>::block_;

    struct alignas(kAlignment) Batch {
        typename Rule::Screen::Lanes lanes;
        const std::uint32_t* rows = nullptr;
        std::size_t count = 0;
        std::size_t last_row = 0;
        bool is_loaded = false;
        bool ranks = false;
    };

    void load(Batch& batch) {
        if (batch.is_loaded) {
            return;
        }
        batch.lanes.load(
            memory_.rule(), memory_.screen(), batch.count,
            [&](std::size_t lane) -> const auto& { return block_.input(batch.rows[lane]); });
        for (std::size_t lane = 0; lane < batch.count; ++lane) {
            pass_on_demands(batch, lane);
        }
        batch.is_loaded = true;
    }

    void pass_on_demands(Batch& batch, std::size_t lane) {
        const Sink& sink = block_.sink(batch.rows[lane]);
        batch.lanes.demand(memory_.rule(), lane, sink.vigilance(), sink.bar());
    }

    void screen_batch(Batch& batch, const RowTask& finish) {
        batch.is_loaded = false;
        batch.ranks = false;
        batch.last_row = *std::max_element(batch.rows, batch.rows + batch.count);
        Category first = memory_.size();
        for (std::size_t lane = 0; lane < batch.count; ++lane) {
            first = std::min(first, block_.sink(batch.rows[lane]).first());
        }
        const auto offer = [&](std::size_t lane, const auto& node) {
            Sink& sink = block_.sink(batch.rows[lane]);
            if (node.category >= sink.first() && sink.offer(node)) {
                pass_on_demands(batch, lane);
            }
        };
        // Short runs at first, while the bars rise fastest.
        for (Category run = 12; first < memory_.size(); run = std::min(2 * run, 1536U)) {
            stop_if_cancelled();
            load(batch);
            const Category last = std::min(memory_.size(), first + run);
            batch.lanes.screen(memory_.rule(), memory_.screen(), first, last, offer);
            first = last;
        }
        for (std::size_t lane = 0; lane < batch.count; ++lane) {
            stop_if_cancelled();
            finish(batch.rows[lane]);
            batch.ranks = batch.ranks || block_.sink(batch.rows[lane]).bar() > -kInfinity;
        }
    }

    std::vector<std::uint32_t> rows_;
    std::vector<Batch> batches_;
    std::size_t batch_count_ = 0;
};

}  // namespace resonart
