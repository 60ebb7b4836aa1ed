// Each row's candidates, kept from one pass of `fit` to the next.
//
// Where prototypes only shrink, a category that fails a row's vigilance fails it for good. So this
// stays true from the moment that a row is stored:
//
//     Every category before `first_unseen` that passes the row's vigilance is among its
//     `candidates`. And at the time `searched_at`, none of them outranked its last winner.
//
// A later pass therefore screens only the categories from `first_unseen` on, and looks again only
// at the candidates that have changed, or at all of them if the winner has. A row with too many
// candidates to keep has none, and 0 for `first_unseen`.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/engine/category_set.hpp"
#include "resonart/screens/block.hpp"
#include "resonart/screens/shortlist.hpp"

namespace resonart {

/// One row's entry, while its block is in hand.
class CachedRow {
   public:
    [[nodiscard]] Category first_unseen() const { return first_unseen_; }
    /// Nothing that bears on the row has changed, so it needs no search.
    [[nodiscard]] bool is_settled() const { return standing_ == Standing::kLabel; }

    /// Where the candidates were too many to keep, the last winner at least sets the bar high.
    template <class List, class Activate>
    void set_bar(List& list, const Activate& activate) const {
        if (first_unseen_ == 0 && winner_ != kNoCategory) {
            if (const auto last = activate(winner_); last.match >= list.vigilance()) {
                list.demand_at_least(last);
            }
        }
    }

    /// After the screen: lists the candidates that may outrank the last winner, and forgets those
    /// that fail. The others lie dormant behind the winner.
    template <class Rule, class List>
    void list_candidates(const LongTermMemory<Rule>& memory, const typename Rule::Input& input,
                         List& list) {
        if (begin_ == end_) {
            return;
        }
        const bool is_as_left =
            winner_ != kNoCategory && memory.changed_at(winner_) <= searched_at_;
        const auto is_behind = [&](Category category) {
            return is_as_left && memory.changed_at(category) < searched_at_;
        };
        if (is_as_left && has_no_news(list) && std::all_of(begin_, end_, is_behind)) {
            standing_ = Standing::kLabel;
            return;
        }
        const Rule& rule = memory.rule();
        using Candidate = typename List::Candidate;
        const Candidate last = winner_ == kNoCategory ? Candidate{} : rule.activate(input, winner_);
        const bool leads = winner_ != kNoCategory && last.match >= list.vigilance();
        standing_ = leads ? Standing::kRanking : Standing::kNothing;
        const auto bound = memory.screen().bounds_for(rule, input);
        end_ = std::remove_if(begin_, end_, [&](Category category) {
            if (category != winner_ && is_behind(category)) {
                return false;
            }
            Candidate node = category == winner_ ? last : bound(category);
            if (node.match >= list.vigilance() && !(leads && outranks(last, node))) {
                node = node.exact ? node : rule.activate(input, category);
                list.offer(node);
            }
            return node.match < list.vigilance();
        });
    }

    /// At the row's turn: wakes the dormant candidates that the block's `moved` may have helped.
    template <class List, class Activate>
    void catch_up(const CategorySet& moved, List& list, const Activate& activate) {
        const auto has_moved = [&](Category category) { return moved.contains(category); };
        if (standing_ == Standing::kLabel) {
            if (has_no_news(list) && std::none_of(begin_, end_, has_moved)) {
                return;
            }
            standing_ = Standing::kRanking;
            list.amend(activate(winner_));
        }
        if (standing_ == Standing::kRanking) {
            const bool ranking_is_void = has_moved(winner_);
            std::for_each(begin_, end_, [&](Category category) {
                if (ranking_is_void || has_moved(category)) {
                    list.amend(activate(category));
                }
            });
        }
    }

   private:
    friend class CandidateCache;

    /// How much of the last search still stands.
    enum class Standing : std::uint8_t {
        kNothing,
        /// The winner still passes, and outranks every candidate that is not listed.
        kRanking,
        kLabel,
    };

    template <class List>
    static bool has_no_news(const List& list) {
        return list.nodes().empty() && list.is_complete();
    }

    Category* begin_ = nullptr;
    Category* end_ = nullptr;
    std::int64_t searched_at_ = 0;
    Category first_unseen_ = 0;
    Category winner_ = kNoCategory;
    Standing standing_ = Standing::kNothing;
};

class CandidateCache {
   public:
    /// The cache takes at most half of what the rows do, unless they are very narrow.
    CandidateCache(std::size_t rows, std::size_t row_bytes);

    /// Rows are stored in pages, which threads can write independently. Blocks hold whole pages.
    [[nodiscard]] std::size_t page_rows() const { return std::size_t{1} << page_shift_; }

    /// `label` is the row's from the last pass. Within `fit`, a category's id is its place.
    [[nodiscard]] CachedRow recall(std::size_t row, const Label& label);

    /// Keeps what a block's rows met among the categories that were there at its start.
    template <class Rule, class List>
    void store_block(std::size_t first_row, const std::vector<CachedRow>& rows,
                     Block<Rule, List>& block, Category categories_before,
                     std::int64_t clock_before, const Workers& workers) {
        workers.for_ranges(rows.size(), page_rows(), [&](std::size_t from, std::size_t to) {
            Page page{categories_before, clock_before + static_cast<std::int64_t>(from) + 1};
            std::size_t most = 0;
            for (std::size_t row = from; row < to; ++row) {
                most += (rows[row].end_ - rows[row].begin_) + block.sink(row).nodes().size();
            }
            page.candidates.reserve(most);
            for (std::size_t row = from; row < to; ++row) {
                const List& list = block.sink(row);
                page.candidates.insert(page.candidates.end(), rows[row].begin_, rows[row].end_);
                for (const auto& node : list.nodes()) {
                    if (node.category >= rows[row].first_unseen_ &&
                        node.category < categories_before && node.match >= list.vigilance()) {
                        page.candidates.push_back(node.category);
                    }
                }
                page.end_row(row - from, list.is_complete());
            }
            store(first_row + from, std::move(page));
        });
    }

   private:
    struct Page {
        Category first_unseen = 0;
        /// That of its first row; 0 before the first pass.
        std::int64_t searched_at = 0;
        std::vector<Category> candidates{};  // NOLINT(*-redundant-*): lets a Page leave it out
        std::array<std::uint16_t, 65> starts{};
        /// A bit for each row whose candidates were kept.
        std::uint64_t kept = 0;

        void end_row(std::size_t place, bool is_complete);
    };

    void store(std::size_t first_row, Page page);

    std::size_t page_shift_;
    std::vector<Page> pages_;
    std::size_t budget_;
    std::atomic<std::size_t> used_{0};
};

}  // namespace resonart
