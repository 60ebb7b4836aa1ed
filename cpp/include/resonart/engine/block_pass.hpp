// The plain pass's result, with nearly all of its work done in parallel.
//
// Each block of rows is *screened* against the prototypes as they stand at its start. Its rows are
// then *resolved* in order, with exact arithmetic, over their candidates and whatever the block
// itself has changed. So the result does not depend on the blocks, the threads or the screen.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/engine/candidate_cache.hpp"
#include "resonart/engine/category_set.hpp"
#include "resonart/engine/presentation.hpp"
#include "resonart/screens/block.hpp"

namespace resonart {

template <class Rule>
class BlockPass {
   public:
    BlockPass(LongTermMemory<Rule>& memory, const PassOptions& options, Workers& workers,
              Label* labels, CandidateCache* cache)
        : memory_(memory),
          pass_(memory, options),
          workers_(workers),
          labels_(labels),
          cache_(cache),
          loop_(memory, block_) {}

    PassReport run(const Rows& rows) {
        for (begin_ = 0; begin_ < rows.count(); begin_ += block_.size()) {
            screen_block(rows);
            for (std::size_t row = 0; row < block_.size(); ++row) {
                stop_if_cancelled();
                look_ahead(row);
                resolve(row, pass_.map_field(rows, begin_ + row));
            }
            if (is_cached()) {
                cache_->store_block(begin_, cached_, block_, categories_before_, clock_before_,
                                    workers_);
            }
            workers_.count_rows(block_.size());
        }
        return pass_.report;
    }

   private:
    using List = Shortlist<typename Rule::Choice>;
    using Candidate = typename List::Candidate;

    [[nodiscard]] bool is_cached() const {
        return Rule::kPrototypesOnlyShrink && cache_ != nullptr;
    }
    [[nodiscard]] bool is_settled(std::size_t row) const {
        return is_cached() && cached_[row].is_settled();
    }

    void screen_block(const Rows& rows) {
        memory_.adapt_screen(pass_.vigilance, workers_);
        const auto& screen = memory_.screen();
        const bool is_serial = screen.is_small(memory_.size()) && 2 * moved_.size() > block_.size();
        const Workers& workers = is_serial ? alone_ : workers_;
        const std::size_t wanted = round_up(screen.block_rows(memory_.size(), workers.threads()),
                                            is_cached() ? cache_->page_rows() : 1);
        const std::size_t count = std::min(tuned_block_rows(wanted), rows.count() - begin_);
        categories_before_ = memory_.size();
        clock_before_ = memory_.categories().clock;
        moved_.clear();
        cached_.resize(is_cached() ? count : 0);
        likely_winners_.assign(count, kNoCategory);
        // Where prototypes only shrink, a complete list needs no news of moves, and can be cached.
        // So lists grow, until so many categories pass that they have to rank.
        spare_room_.refill(Rule::kPrototypesOnlyShrink ? 4 * tuning().list_capacity * count : 0);
        block_.encode(memory_.rule(), rows, begin_, count, workers, [&](std::size_t row) {
            if (is_cached()) {
                cached_[row] = cache_->recall(begin_ + row, labels_[begin_ + row]);
            }
            block_.sink(row).open(pass_.vigilance, tuning().list_capacity,
                                  pass_.map_field(rows, begin_ + row),
                                  is_cached() ? cached_[row].first_unseen() : 0, &spare_room_);
            if (is_cached()) {
                cached_[row].set_bar(block_.sink(row), activator(row));
            }
        });
        is_screened_ = loop_.can_rescreen() &&
                       (screen.screens_ahead(memory_.size()) || tuning().block_rows > 0);
        if (is_screened_) {
            loop_.screen(workers, [&](std::size_t row) { prepare(row); });
        }
    }

    auto activator(std::size_t row) const {
        return [this, row](Category category) {
            return memory_.rule().activate(block_.input(row), category);
        };
    }

    /// Does ahead of time the exact arithmetic that the row's search will probably need.
    void prepare(std::size_t row) {
        if (is_cached()) {
            cached_[row].list_candidates(memory_, block_.input(row), block_.sink(row));
        }
        if (!is_settled(row)) {
            const Candidate* best = block_.sink(row).best(activator(row));
            likely_winners_[row] = best == nullptr ? kNoCategory : best->category;
        }
    }

    /// Resolving is serial, and what it reads was written on other cores, so it is fetched early.
    void look_ahead(std::size_t row) {
        if (row + 8 < block_.size() && !is_settled(row + 8)) {
            prefetch(&block_.sink(row + 8), sizeof(List));
            prefetch(&block_.input(row + 8), 1);
        }
        if (const std::size_t next = row + 4; next < block_.size() && !is_settled(next)) {
            const auto& nodes = block_.sink(next).nodes();
            prefetch(nodes.data(), nodes.size() * sizeof(Candidate));
            prefetch(block_.input(next).data(), memory_.rule().row_bytes());
            if (likely_winners_[next] != kNoCategory) {
                memory_.prefetch(likely_winners_[next]);
            }
        }
    }

    /// Makes the row's shortlist true of the prototypes as they stand now.
    void catch_up(std::size_t row) {
        List& list = block_.sink(row);
        if (!is_screened_) {
            memory_.screen().scan(memory_.rule(), block_.input(row), list);
            prepare(row);
        } else if (moved_.size() > 0) {
            if (!is_settled(row) || !list.nodes().empty()) {
                const auto is_stale = [&](const Candidate& node) {
                    return moved_.contains(node.category) &&
                           memory_.changed_at(node.category) > clock_before_ + node.taken_after;
                };
                list.refresh(is_stale, activator(row));
            }
            if (is_cached()) {
                cached_[row].catch_up(moved_, list, activator(row));
            }
        }
    }

    void resolve(std::size_t row, const MapField& map_field) {
        Label& label = labels_[begin_ + row];
        const auto known = pass_.known_category(begin_ + row);
        if (known || block_.is_blank(row) || !map_field.admits_row()) {
            label = pass_.end_row(known);
            return;
        }
        catch_up(row);
        if (is_settled(row)) {
            pass_.end_row(std::nullopt);  // `fit` counts the clusters' sizes at its end.
            return;
        }
        label = Presentation<Rule>(pass_, block_.input(row), block_.sink(row), map_field).run();
        for (const auto& change : pass_.changes) {
            moved_.insert(change.category);
            if (is_screened_) {
                loop_.rescreen(change.category, row, change.is_birth);
            }
        }
    }

    LongTermMemory<Rule>& memory_;
    PassState<Rule> pass_;
    Workers& workers_;
    Workers alone_;
    Label* labels_;
    CandidateCache* cache_;

    Block<Rule, List> block_;
    typename Rule::Screen::template Loop<List> loop_;
    SpareRoom spare_room_;
    std::vector<CachedRow> cached_;
    std::vector<Category> likely_winners_;
    /// The categories that this block has moved or founded.
    CategorySet moved_;
    std::size_t begin_ = 0;
    Category categories_before_ = 0;
    std::int64_t clock_before_ = 0;
    bool is_screened_ = false;
};

}  // namespace resonart
