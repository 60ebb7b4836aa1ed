// One learning pass: the sequential algorithm, with nearly all of its work done in parallel.
//
// Each block of rows is *screened* against the prototypes as they stand at its start. Its rows
// are then *resolved* in order, with exact arithmetic, over their candidates and whatever the
// block itself has changed. A screen may keep too many candidates, never too few, so the result
// does not depend on the blocks, the threads or the instruction set.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "resonart/block.hpp"
#include "resonart/candidate_memory.hpp"
#include "resonart/category_set.hpp"
#include "resonart/network.hpp"
#include "resonart/recognition_field.hpp"
#include "resonart/screens/plan.hpp"
#include "resonart/search.hpp"
#include "resonart/shortlist.hpp"
#include "resonart/tuning.hpp"

namespace resonart {

struct PassOptions {
    double vigilance = 0.0;
    std::size_t max_clusters = kMostCategories;
    /// False in the closing pass of `fit`, which only founds categories.
    bool moves_prototypes = true;
    /// The step of match tracking, for rows that have classes.
    double epsilon = kNoMatchTracking;
};

struct PassReport {
    /// A prototype moved, or a category was born.
    bool changed = false;
    /// A row needed a category, and max_clusters allowed none.
    bool refused = false;
};

template <class Rule>
class Pass {
   public:
    /// With a `memory`, `labels` must still hold what the previous pass wrote.
    Pass(Network<Rule>& network, const PassOptions& options, Workers& workers, Label* labels,
         CandidateMemory* memory = nullptr)
        : network_(network),
          options_(options),
          vigilance_(std::max(options.vigilance, Rule::kLeastMatch)),
          workers_(workers),
          labels_(labels),
          memory_(memory),
          block_(network, workers) {}

    PassReport run(const Rows& rows) {
        for (begin_ = 0; begin_ < rows.count(); begin_ += block_.size()) {
            start_block(rows);
            if (is_screened_) {
                block_.screen([&](std::size_t row) { prepare(row); });
            }
            for (std::size_t row = 0; row < block_.size(); ++row) {
                stop_if_cancelled();
                look_ahead(row);
                resolve(row, teacher_of(rows, row));
            }
            if (memory_ != nullptr) {
                remember_block(true);
            }
            workers_.count_rows(block_.size());
        }
        return report_;
    }

    /// Only screens, and brings the memory up to date with the network. Another machine can do
    /// this ahead of time, with any earlier state of the network that `run` will then teach.
    void survey(const Rows& rows) {
        for (begin_ = 0; begin_ < rows.count(); begin_ += block_.size()) {
            start_block(rows);
            block_.screen([&](std::size_t row) { prepare(row); });
            remember_block(false);
        }
    }

   private:
    using List = Shortlist<typename Rule::Choice>;
    using Candidate = typename List::Candidate;

    static constexpr Category kNone = UINT32_MAX;

    /// How much of a row's last search still stands.
    enum class Standing : std::uint8_t {
        kNothing,
        /// Its leader, the last winner, still passes, and outranks every candidate that is not
        /// listed.
        kRanking,
        /// Nothing that bears on the row has changed, so it needs no search.
        kLabel,
    };

    struct RowState {
        Recollection past;
        Standing standing = Standing::kNothing;
        Category leader = kNone;
        Category likely_winner = kNone;
    };

    void start_block(const Rows& rows) {
        categories_before_ = network_.size();
        clock_before_ = network_.ledger().clock;
        moved_.clear();
        const BlockPlan plan = tuning().block_rows > 0
                                   ? BlockPlan{tuning().block_rows, true}
                                   : network_.screen().plan(network_.size(), workers_.threads());
        const std::size_t planned =
            std::min(round_up(plan.rows, memory_ ? CandidateMemory::kPageRows : 1), kLargestBlock);
        const std::size_t count = std::min(planned, rows.count() - begin_);
        block_.use(plan.is_shared ? workers_ : alone_);
        states_.resize(count);
        // Where prototypes only shrink, a complete list needs no news of moves, and can be
        // remembered. So lists grow, until so many categories pass that they have to rank.
        spare_room_.refill(Rule::kPrototypesOnlyShrink ? 4 * tuning().list_capacity * count : 0);
        block_.encode(rows, begin_, count, [&](std::size_t row) { open(rows, row); });
        is_screened_ = plan.screens_ahead && block_.fills_lanes();
    }

    void open(const Rows& rows, std::size_t row) {
        states_[row] = {memory_ ? memory_->recall(begin_ + row) : Recollection{}};
        const Recollection& past = states_[row].past;
        List& list = block_.sink(row);
        list.open(vigilance_, tuning().list_capacity, past.first_unseen, &spare_room_);
        if (options_.epsilon == kNoMatchTracking) {
            list.heed(teacher_of(rows, row));
        }
        // With too many candidates to remember, the row's last winner at least sets the bar high.
        if (past.was_crowded && past.searched_at != Recollection::kNeverSearched &&
            last_winner(row) != kNone) {
            if (const Candidate last = activator(row)(last_winner(row)); last.match >= vigilance_) {
                list.demand_at_least(last);
            }
        }
    }

    [[nodiscard]] Teacher teacher_of(const Rows& rows, std::size_t row) const {
        return Teacher::of(rows, begin_ + row, network_.ledger(), options_.epsilon);
    }

    auto activator(std::size_t row) const {
        return [this, row](Category at) { return network_.rule().activate(block_.input(row), at); };
    }

    /// A memory of searches is kept in `fit` alone, where a category's id is its place.
    [[nodiscard]] Category last_winner(std::size_t row) const {
        return static_cast<Category>(labels_[begin_ + row]);
    }

    /// Does ahead of time the exact arithmetic that the row's search will probably need.
    void prepare(std::size_t row) {
        RowState& state = states_[row];
        if (state.past.count > 0) {
            list_past_candidates(row);
        }
        if (state.standing != Standing::kLabel) {
            const Candidate* best = block_.sink(row).best(activator(row));
            state.likely_winner = best == nullptr ? kNone : best->category;
        }
    }

    /// Lists those that may outrank the row's last winner. The others lie dormant behind it.
    void list_past_candidates(std::size_t row) {
        RowState& state = states_[row];
        List& list = block_.sink(row);
        const std::int64_t searched_at = state.past.searched_at;
        // A survey lists each row's best candidate first, and that stands in for a last winner.
        const bool was_searched = searched_at != Recollection::kNeverSearched;
        const Category last = was_searched ? last_winner(row) : *state.past.begin();
        state.leader = last;
        // While the winner is as the row left it, only a candidate that has changed can gain on it.
        const bool is_as_left =
            was_searched && last != kNone && network_.changed_at(last) <= searched_at;
        const auto is_behind = [&](Category at) {
            return is_as_left && network_.changed_at(at) < searched_at;
        };
        if (is_as_left && list.nodes().empty() && list.is_complete() &&
            std::all_of(state.past.begin(), state.past.end(), is_behind)) {
            state.standing = Standing::kLabel;
            return;
        }
        const auto activate = activator(row);
        const Candidate leader = last == kNone ? Candidate{} : activate(last);
        const bool has_leader = last != kNone && leader.match >= vigilance_ &&
                                list.teacher().accepts(last) &&
                                options_.epsilon == kNoMatchTracking;
        state.standing = has_leader ? Standing::kRanking : Standing::kNothing;
        const auto bound = network_.screen().bounds_for(network_.rule(), block_.input(row));
        state.past.forget_if([&](Category category) {
            if (category != last && is_behind(category)) {
                return false;
            }
            Candidate node = category == last ? leader : bound(category);
            if (node.match >= vigilance_ && !(has_leader && outranks(leader, node))) {
                node = node.exact ? node : activate(category);
                list.offer(node);
            }
            return node.match < vigilance_;
        });
    }

    /// Resolving is serial, and what it reads was written on other cores, so it is fetched early.
    void look_ahead(std::size_t row) {
        if (row + 8 < block_.size() && states_[row + 8].standing != Standing::kLabel) {
            prefetch(&block_.sink(row + 8), sizeof(List));
            prefetch(&block_.input(row + 8), 1);
        }
        if (const std::size_t next = row + 4;
            next < block_.size() && states_[next].standing != Standing::kLabel) {
            const auto& nodes = block_.sink(next).nodes();
            prefetch(nodes.data(), nodes.size() * sizeof(Candidate));
            prefetch(block_.input(next).data(), network_.rule().row_bytes());
            if (states_[next].likely_winner != kNone) {
                network_.prefetch(states_[next].likely_winner);
            }
        }
    }

    /// Makes the row's shortlist true of the prototypes as they stand now.
    void catch_up(std::size_t row) {
        List& list = block_.sink(row);
        RowState& state = states_[row];
        if (!is_screened_) {
            network_.screen().scan(network_.rule(), block_.input(row), list);
            prepare(row);
            return;
        }
        if (moved_.is_empty()) {
            return;
        }
        const auto has_moved = [&](Category at) { return moved_.contains(at); };
        if (state.standing == Standing::kLabel) {
            if (list.nodes().empty() && list.is_complete() &&
                std::none_of(state.past.begin(), state.past.end(), has_moved)) {
                return;
            }
            state.standing = Standing::kRanking;
            list.amend(activator(row)(state.leader));
        }
        list.refresh(
            [&](const Candidate& node) {
                return has_moved(node.category) &&
                       network_.changed_at(node.category) > clock_before_ + node.taken_after;
            },
            activator(row));
        if (state.standing == Standing::kRanking) {
            const bool ranking_is_void = has_moved(state.leader);
            for (const Category category : state.past) {
                if (ranking_is_void || has_moved(category)) {
                    list.amend(activator(row)(category));
                }
            }
        }
    }

    void resolve(std::size_t row, const Teacher& teacher) {
        Label& label = labels_[begin_ + row];
        if (block_.is_blank(row) || !teacher.knows_the_row()) {
            label = network_.count_row(std::nullopt);
            return;
        }
        catch_up(row);
        if (states_[row].standing == Standing::kLabel) {
            network_.count_row(std::nullopt);  // `fit` counts the clusters' sizes at its end.
            return;
        }

        const auto& input = block_.input(row);
        RecognitionField<Rule> f2(network_, input, block_.sink(row));
        if (const auto winner = search(f2, vigilance_, teacher)) {
            const bool moved = options_.moves_prototypes && network_.learn(input, *winner);
            label = network_.count_row(winner->category);
            if (moved) {
                announce(winner->category, row, false);
            }
        } else if (network_.size() < options_.max_clusters) {
            const Category newborn = network_.commit(input, teacher.row_class);
            label = network_.count_row(newborn);
            announce(newborn, row, true);
        } else {
            label = network_.count_row(std::nullopt);
            report_.refused = true;
        }
    }

    void announce(Category category, std::size_t row, bool is_newborn) {
        report_.changed = true;
        if (is_screened_) {
            moved_.insert(category);
            block_.rescreen(category, row, is_newborn);
        }
    }

    void remember_block(bool was_searched) {
        workers_.for_ranges(
            block_.size(), CandidateMemory::kPageRows, [&](std::size_t from, std::size_t to) {
                const std::int64_t searched_at =
                    clock_before_ + static_cast<std::int64_t>(from) + 1;
                remember(from, to, was_searched ? searched_at : Recollection::kNeverSearched);
            });
    }

    void remember(std::size_t from, std::size_t to, std::int64_t searched_at) {
        std::size_t most = 0;
        for (std::size_t row = from; row < to; ++row) {
            most += states_[row].past.count + block_.sink(row).nodes().size();
        }
        CandidateMemory::Page page(categories_before_, searched_at);
        page.reserve(most);
        for (std::size_t row = from; row < to; ++row) {
            const Recollection& past = states_[row].past;
            const List& list = block_.sink(row);
            page.add_candidates(past.begin(), past.end());
            for (const Candidate& node : list.nodes()) {
                if (node.category >= past.first_unseen && node.category < categories_before_ &&
                    node.match >= vigilance_) {
                    page.add_candidate(node.category);
                }
            }
            const bool is_survey = searched_at == Recollection::kNeverSearched;
            page.end_row(list.is_complete(),
                         is_survey ? std::optional(states_[row].likely_winner) : std::nullopt);
        }
        memory_->store(begin_ + from, std::move(page));
    }

    Network<Rule>& network_;
    PassOptions options_;
    double vigilance_;
    Workers& workers_;
    Workers alone_;
    Label* labels_;
    CandidateMemory* memory_;
    PassReport report_;
    SpareRoom spare_room_;

    Block<Rule, List> block_;
    std::vector<RowState> states_;
    /// The categories that this block has moved or founded.
    CategorySet moved_;
    std::size_t begin_ = 0;
    Category categories_before_ = 0;
    std::int64_t clock_before_ = 0;
    bool is_screened_ = false;
};

/// Presents each row once, and writes its label. If this throws midway, the network has taken
/// the rows before that point whole; its clock tells how many.
template <class Rule>
PassReport partial_fit(Network<Rule>& network, const Rows& rows, const PassOptions& options,
                       Workers& workers, Label* labels) {
    network.check(rows, workers);
    return Pass<Rule>(network, options, workers, labels).run(rows);
}

}  // namespace resonart
