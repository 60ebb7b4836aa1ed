// The loop of the screens that lay a group of rows across the lanes of their vectors. Such a screen
// has `lanes()`, and a class `Lanes` with
//
//     load(rule, screen, count, input_of)        takes a group of rows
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
        group_count_ = divide_up(rows_.size(), lanes);
        groups_.resize(std::max(groups_.size(), group_count_));
        workers.for_each(group_count_, 1, [&](std::size_t index) {
            groups_[index].rows = &rows_[index * lanes];
            groups_[index].count = std::min(lanes, rows_.size() - (index * lanes));
            screen_group(groups_[index], finish);
        });
    }

    void rescreen(Category category, std::size_t resolved_row, bool is_newborn) {
        // A prototype that only shrank can be news only to the rows that had to rank.
        const bool only_shrank = Rule::kPrototypesOnlyShrink && !is_newborn;
        for (std::size_t index = 0; index < group_count_; ++index) {
            Group& group = groups_[index];
            if (group.last_row <= resolved_row || (only_shrank && !group.ranks)) {
                continue;
            }
            load(group);
            const auto amend = [&](std::size_t lane, auto node) {
                Sink& sink = block_.sink(group.rows[lane]);
                if (group.rows[lane] > resolved_row && !(only_shrank && sink.is_complete())) {
                    node.taken_after = static_cast<std::uint16_t>(resolved_row + 1);
                    sink.amend(node, !is_newborn);
                }
            };
            group.lanes.screen(memory_.rule(), memory_.screen(), category, category + 1, amend);
        }
    }

   private:
    using RowByRow<Rule, Sink>::memory_;
    using RowByRow<Rule, Sink>::block_;

    struct alignas(kAlignment) Group {
        typename Rule::Screen::Lanes lanes;
        const std::uint32_t* rows = nullptr;
        std::size_t count = 0;
        std::size_t last_row = 0;
        bool is_loaded = false;
        bool ranks = false;
    };

    void load(Group& group) {
        if (group.is_loaded) {
            return;
        }
        group.lanes.load(
            memory_.rule(), memory_.screen(), group.count,
            [&](std::size_t lane) -> const auto& { return block_.input(group.rows[lane]); });
        for (std::size_t lane = 0; lane < group.count; ++lane) {
            pass_on_demands(group, lane);
        }
        group.is_loaded = true;
    }

    void pass_on_demands(Group& group, std::size_t lane) {
        const Sink& sink = block_.sink(group.rows[lane]);
        group.lanes.demand(memory_.rule(), lane, sink.vigilance(), sink.bar());
    }

    void screen_group(Group& group, const RowTask& finish) {
        group.is_loaded = false;
        group.ranks = false;
        group.last_row = *std::max_element(group.rows, group.rows + group.count);
        Category first = memory_.size();
        for (std::size_t lane = 0; lane < group.count; ++lane) {
            first = std::min(first, block_.sink(group.rows[lane]).first());
        }
        const auto offer = [&](std::size_t lane, const auto& node) {
            Sink& sink = block_.sink(group.rows[lane]);
            if (node.category >= sink.first() && sink.offer(node)) {
                pass_on_demands(group, lane);
            }
        };
        // Short runs at first, while the bars rise fastest.
        for (Category run = 12; first < memory_.size(); run = std::min(2 * run, 1536U)) {
            stop_if_cancelled();
            load(group);
            const Category last = std::min(memory_.size(), first + run);
            group.lanes.screen(memory_.rule(), memory_.screen(), first, last, offer);
            first = last;
        }
        for (std::size_t lane = 0; lane < group.count; ++lane) {
            stop_if_cancelled();
            finish(group.rows[lane]);
            group.ranks = group.ranks || block_.sink(group.rows[lane]).bar() > -kInfinity;
        }
    }

    std::vector<std::uint32_t> rows_;
    std::vector<Group> groups_;
    std::size_t group_count_ = 0;
};

}  // namespace resonart
