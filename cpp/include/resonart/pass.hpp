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
#include "resonart/network.hpp"
#include "resonart/recognition_field.hpp"
#include "resonart/screens/plan.hpp"
#include "resonart/search.hpp"
#include "resonart/shortlist.hpp"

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
                resolve(row, Teacher::of(rows, begin_ + row, network_.ledger(), options_.epsilon));
            }
            if (memory_ != nullptr) {
                workers_.for_ranges(block_.size(), CandidateMemory::kPageRows,
                                    [&](std::size_t from, std::size_t to) { remember(from, to); });
            }
            workers_.count_rows(block_.size());
        }
        return report_;
    }

   private:
    using List = Shortlist<typename Rule::Choice>;
    using Candidate = typename List::Candidate;

    /// A list that overflows cannot be remembered, so with a memory the lists are longer.
    static constexpr std::size_t kCapacity = 16;
    static constexpr std::size_t kCapacityToRemember = 64;

    struct RowState {
        Recollection past;
        /// Nothing that bears on the row has changed, so its label stands without a search.
        bool is_quiet = false;
    };

    void start_block(const Rows& rows) {
        categories_before_ = network_.size();
        clock_before_ = network_.ledger().clock;
        block_changed_ = false;
        const BlockPlan plan = network_.screen().plan(network_.size(), workers_.threads());
        const std::size_t planned =
            std::min(round_up(plan.rows, memory_ ? CandidateMemory::kPageRows : 1), kLargestBlock);
        const std::size_t count = std::min(planned, rows.count() - begin_);
        states_.resize(count);
        block_.encode(rows, begin_, count, [&](std::size_t row) {
            states_[row] = {memory_ ? memory_->recall(begin_ + row) : Recollection{}, false};
            block_.sink(row).open(vigilance_, memory_ ? kCapacityToRemember : kCapacity,
                                  states_[row].past.first_unseen);
        });
        is_screened_ = plan.screens_ahead && block_.fills_lanes();
    }

    auto activator(std::size_t row) const {
        return [this, row](Category at) { return network_.rule().activate(block_.input(row), at); };
    }

    [[nodiscard]] bool is_unchanged(std::size_t row, std::int64_t since) {
        const Recollection& past = states_[row].past;
        return block_.sink(row).nodes().empty() && block_.sink(row).is_complete() &&
               std::none_of(past.begin(), past.end(),
                            [&](Category at) { return network_.changed_at(at) > since; });
    }

    /// Does ahead of time the exact arithmetic that the row's search will probably need.
    void prepare(std::size_t row) {
        RowState& state = states_[row];
        state.is_quiet = state.past.explains_label && is_unchanged(row, state.past.searched_at);
        if (!state.is_quiet) {
            list_past_candidates(row);
            block_.sink(row).best(activator(row));
        }
    }

    void list_past_candidates(std::size_t row) {
        for (const Category category : states_[row].past) {
            block_.sink(row).offer(activator(row)(category));
        }
    }

    /// Makes the row's shortlist true of the prototypes as they stand now.
    void catch_up(std::size_t row) {
        List& list = block_.sink(row);
        if (!is_screened_) {
            network_.screen().scan(network_.rule(), block_.input(row), list);
            prepare(row);
        } else if (block_changed_ && !(states_[row].is_quiet && is_unchanged(row, clock_before_))) {
            const auto is_stale = [&](const Candidate& node) {
                return network_.changed_at(node.category) > clock_before_ + node.taken_after;
            };
            list.refresh(is_stale, activator(row));
            if (std::exchange(states_[row].is_quiet, false)) {
                for (const Category category : states_[row].past) {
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
        if (states_[row].is_quiet) {
            // A memory is used in `fit` alone, where a category's id is its place.
            label = network_.count_row(static_cast<Category>(label));
            return;
        }

        const auto& input = block_.input(row);
        RecognitionField<Rule> f2(network_, input, block_.sink(row));
        if (const auto winner = search(f2, vigilance_, teacher)) {
            const bool moved = options_.moves_prototypes && network_.learn(input, *winner);
            label = network_.count_row(winner->category);
            if (moved) {
                announce(winner->category, row, Rule::kPrototypesOnlyShrink);
            }
        } else if (network_.size() < options_.max_clusters) {
            const Category newborn = network_.commit(input, teacher.row_class);
            label = network_.count_row(newborn);
            announce(newborn, row, false);
        } else {
            label = network_.count_row(std::nullopt);
            report_.refused = true;
        }
    }

    void announce(Category category, std::size_t row, bool only_shrank) {
        report_.changed = true;
        block_changed_ = true;
        if (is_screened_) {
            block_.rescreen(category, row, only_shrank);
        }
    }

    void remember(std::size_t from, std::size_t to) {
        CandidateMemory::Page page(categories_before_, clock_before_);
        for (std::size_t row = from; row < to; ++row) {
            const List& list = block_.sink(row);
            const Label label = labels_[begin_ + row];
            bool explains_label = label != kNoCluster && label < Label{categories_before_};
            if (states_[row].is_quiet) {
                for (const Category category : states_[row].past) {
                    page.add_candidate(category);
                }
            }
            for (const Candidate& node : list.nodes()) {
                if (node.category >= categories_before_) {
                    explains_label = false;
                } else if (node.match >= vigilance_) {
                    page.add_candidate(node.category);
                }
            }
            page.end_row(list.is_complete(), explains_label, memory_->page_budget());
        }
        memory_->store(begin_ + from, std::move(page));
    }

    Network<Rule>& network_;
    PassOptions options_;
    double vigilance_;
    Workers& workers_;
    Label* labels_;
    CandidateMemory* memory_;
    PassReport report_;

    Block<Rule, List> block_;
    std::vector<RowState> states_;
    std::size_t begin_ = 0;
    Category categories_before_ = 0;
    std::int64_t clock_before_ = 0;
    bool is_screened_ = false;
    bool block_changed_ = false;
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
