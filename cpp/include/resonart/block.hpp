// A block of rows, encoded and screened in parallel against the prototypes as they stand.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "resonart/network.hpp"
#include "resonart/rows.hpp"
#include "resonart/workers.hpp"

namespace resonart {

/// Node::taken_after counts a block's rows in 16 bits.
inline constexpr std::size_t kLargestBlock = 32768;
/// Fewer rows than this are scanned one by one: laying them across lanes would cost more.
inline constexpr std::size_t kFewestLaneRows = 8;

template <class Rule, class Sink>
class Block {
   public:
    using Input = typename Rule::Input;
    using Screen = typename Rule::Screen;

    Block(const Network<Rule>& network, const Workers& workers)
        : network_(network), workers_(&workers) {}

    void use(const Workers& workers) { workers_ = &workers; }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] const Input& input(std::size_t row) const { return inputs_[row]; }
    Sink& sink(std::size_t row) { return sinks_[row]; }
    /// A blank row, all zeros, has no pattern to match or to learn.
    [[nodiscard]] bool is_blank(std::size_t row) const { return keys_[row] == kBlank; }
    [[nodiscard]] bool fills_lanes() const {
        return network_.screen().lanes() > 0 && size_ >= kFewestLaneRows;
    }

    /// Encodes `count` rows from `begin`. `open(row)` must open the row's sink.
    template <class Open>
    void encode(const Rows& rows, std::size_t begin, std::size_t count, const Open& open) {
        size_ = count;
        if (inputs_.size() < count) {
            inputs_.resize(count);
            sinks_.resize(count);
            keys_.resize(count);
        }
        workers_->for_each(count, grain(), [&](std::size_t row) {
            const bool has_pattern = network_.rule().encode(rows, begin + row, inputs_[row]);
            open(row);
            keys_[row] = has_pattern ? sort_key(row) : kBlank;
        });
    }

    /// Offers each row's sink the categories that may pass, then calls `finish(row)`.
    /// Blank rows are left out.
    template <class Finish>
    void screen(const Finish& finish) {
        if constexpr (Screen::kHasLanes) {
            if (fills_lanes()) {
                form_groups();
                workers_->for_each(group_count_, 1, [&](std::size_t index) {
                    screen_group(groups_[index], finish);
                });
                return;
            }
        }
        workers_->for_each(size_, grain(), [&](std::size_t row) {
            if (!is_blank(row)) {
                network_.screen().scan(network_.rule(), inputs_[row], sinks_[row]);
                finish(row);
            }
        });
    }

    /// Screens one category, just born or moved, against the rows after `resolved_row`.
    void rescreen(Category category, std::size_t resolved_row, bool is_newborn) {
        if constexpr (Screen::kHasLanes) {
            // A prototype that only shrank can be news only to the rows that had to rank.
            const bool only_shrank = Rule::kPrototypesOnlyShrink && !is_newborn;
            for (std::size_t index = 0; index < group_count_; ++index) {
                Group& group = groups_[index];
                if (group.last_row <= resolved_row || (only_shrank && !group.ranks)) {
                    continue;
                }
                load(group);
                const auto amend = [&](std::size_t lane, auto node) {
                    Sink& sink = sinks_[group.rows[lane]];
                    if (group.rows[lane] > resolved_row && !(only_shrank && sink.is_complete())) {
                        node.taken_after = static_cast<std::uint16_t>(resolved_row + 1);
                        sink.amend(node, !is_newborn);
                    }
                };
                group.lanes.screen(network_.rule(), network_.screen(), category, category + 1,
                                   amend);
            }
        }
    }

   private:
    static constexpr std::uint32_t kBlank = UINT32_MAX;

    struct alignas(kAlignment) Group {
        typename Screen::Lanes lanes;
        const std::uint32_t* rows = nullptr;
        std::size_t count = 0;
        std::size_t last_row = 0;
        bool is_loaded = false;
        bool ranks = false;
    };

    [[nodiscard]] std::size_t grain() const {
        return std::clamp<std::size_t>(size_ / (4 * workers_->threads()), 1, 64);
    }

    /// Rows that must meet every category, with no bar, come first; then like joins like.
    [[nodiscard]] std::uint32_t sort_key(std::size_t row) const {
        if constexpr (Screen::kHasLanes) {
            return (2 * Screen::kind_of(inputs_[row])) +
                   (sinks_[row].first() > 0 || sinks_[row].bar() > -kInfinity ? 1 : 0);
        }
        return 0;
    }

    void form_groups() {
        // A counting sort, since this step is serial.
        std::uint32_t kinds = 1;
        for (std::size_t row = 0; row < size_; ++row) {
            kinds = is_blank(row) ? kinds : std::max(kinds, (keys_[row] / 2) + 1);
        }
        const auto bucket = [&](std::size_t row) {
            return is_blank(row) ? 2 * kinds : ((keys_[row] % 2) * kinds) + (keys_[row] / 2);
        };
        std::vector<std::uint32_t> starts((2 * std::size_t{kinds}) + 2);
        for (std::size_t row = 0; row < size_; ++row) {
            ++starts[bucket(row) + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        const std::size_t patterns = starts[2 * std::size_t{kinds}];
        sorted_rows_.resize(size_);
        for (std::uint32_t row = 0; row < size_; ++row) {
            sorted_rows_[starts[bucket(row)]++] = row;
        }

        const std::size_t lanes = network_.screen().lanes();
        group_count_ = divide_up(patterns, lanes);
        groups_.resize(std::max(groups_.size(), group_count_));
        for (std::size_t index = 0; index < group_count_; ++index) {
            groups_[index].rows = &sorted_rows_[index * lanes];
            groups_[index].count = std::min(lanes, patterns - (index * lanes));
        }
    }

    void load(Group& group) {
        if (group.is_loaded) {
            return;
        }
        group.lanes.load(
            network_.rule(), network_.screen(), group.count,
            [&](std::size_t lane) -> const Input& { return inputs_[group.rows[lane]]; });
        for (std::size_t lane = 0; lane < group.count; ++lane) {
            pass_on_demands(group, lane);
        }
        group.is_loaded = true;
    }

    void pass_on_demands(Group& group, std::size_t lane) {
        const Sink& sink = sinks_[group.rows[lane]];
        group.lanes.demand(network_.rule(), lane, sink.vigilance(), sink.bar());
    }

    template <class Finish>
    void screen_group(Group& group, const Finish& finish) {
        group.is_loaded = false;
        group.ranks = false;
        group.last_row = *std::max_element(group.rows, group.rows + group.count);
        Category first = network_.size();
        for (std::size_t lane = 0; lane < group.count; ++lane) {
            first = std::min(first, sinks_[group.rows[lane]].first());
        }
        // Short runs at first, while the bars rise fastest.
        for (Category run = 12; first < network_.size(); run = std::min(2 * run, 1536U)) {
            stop_if_cancelled();
            load(group);
            const Category last = std::min(network_.size(), first + run);
            group.lanes.screen(network_.rule(), network_.screen(), first, last,
                               [&](std::size_t lane, const auto& node) {
                                   Sink& sink = sinks_[group.rows[lane]];
                                   if (node.category >= sink.first() && sink.offer(node)) {
                                       pass_on_demands(group, lane);
                                   }
                               });
            first = last;
        }
        for (std::size_t lane = 0; lane < group.count; ++lane) {
            stop_if_cancelled();
            finish(group.rows[lane]);
            group.ranks = group.ranks || sinks_[group.rows[lane]].bar() > -kInfinity;
        }
    }

    const Network<Rule>& network_;
    const Workers* workers_;
    std::size_t size_ = 0;
    std::vector<Input> inputs_;
    std::vector<Sink> sinks_;
    std::vector<std::uint32_t> keys_;
    std::vector<std::uint32_t> sorted_rows_;
    std::vector<Group> groups_;
    std::size_t group_count_ = 0;
};

}  // namespace resonart
