// A network of one rule: its long-term memory, joined to the passes and the queries.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "resonart/engine/any_network.hpp"
#include "resonart/engine/block_pass.hpp"
#include "resonart/engine/plain_pass.hpp"
#include "resonart/engine/query.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

/// By blocks where lanes or a cache of candidates repay them, and else row by row.
template <class Rule>
PassReport run_pass(LongTermMemory<Rule>& memory, const Rows& rows, const PassOptions& options,
                    Workers& workers, Label* labels, [[maybe_unused]] CandidateCache* cache) {
    if constexpr (Rule::Screen::kHasLanes || Rule::kPrototypesOnlyShrink) {
        return BlockPass<Rule>(memory, options, workers, labels, cache).run(rows);
    } else {
        return plain_pass(memory, rows, options, workers, labels);
    }
}

template <class Rule>
class Network final : public AnyNetwork {
   public:
    using Input = typename Rule::Input;

    explicit Network(Rule rule, CategoryTable categories = {})
        : memory_(std::move(rule), std::move(categories)) {}

    [[nodiscard]] const Rule& rule() const { return memory_.rule(); }

    [[nodiscard]] Facts facts() const override {
        return {Rule::kDomain,
                rule().width(),
                rule().row_bytes(),
                rule().kernels(),
                Rule::kPrototypesOnlyShrink,
                Rule::Screen::kPrunes,
                memory_.has_joined()};
    }

    [[nodiscard]] const CategoryTable& categories() const override { return memory_.categories(); }
    [[nodiscard]] const NamedArrays& arrays() const override { return rule().arrays(); }
    [[nodiscard]] PrototypesView prototypes() const override { return &rule().prototypes(); }

    PassReport present(const Rows& rows, const PassOptions& options, Workers& workers,
                       Label* labels, CandidateCache* cache) override {
        return run_pass(memory_, rows, options, workers, labels, cache);
    }

    void index_rows(const Rows& rows, double vigilance, const Workers& workers) override {
        Rule filled = memory_.reduced_to({}).rule();
        const auto count = static_cast<Label>(rows.count());
        CategoryTable table{{}, count, count};
        Input input;
        for (Label row = 0; row < count; ++row) {
            stop_if_cancelled();
            if (filled.encode(rows, row, input)) {
                filled.commit(input);
                table.records.push_back({row, 1, row + 1, row, kNoClass, row});
            }
        }
        memory_ = LongTermMemory<Rule>(std::move(filled), std::move(table));
        memory_.adapt_screen(vigilance, workers);
    }

    void query(const Rows& rows, const Query& query, Workers& workers,
               const TakeAnswer& take) const override {
        run_query(memory_, rows, query, workers, take);
    }

    void average(const Rows& rows, const Label* labels, const double* targets) override {
        if constexpr (Rule::kHasGaps) {
            Input input;
            for (std::size_t row = 0; row < rows.count(); ++row) {
                stop_if_cancelled();
                if (labels[row] >= 0 && rule().encode(rows, row, input)) {
                    memory_.average(input, labels[row], rows.has_classes() ? rows.class_of(row) : 0,
                                    targets + (row * categories().targets.size()));
                }
            }
            memory_.adapt_screen(-kInfinity, Workers());
        } else {
            throw std::invalid_argument("this rule keeps no means");
        }
    }

    void measure_gaps([[maybe_unused]] const std::vector<Node<double>>& best,
                      [[maybe_unused]] Neighbourhood& near) const override {
        if constexpr (Rule::kHasGaps) {
            for (std::size_t rank = 0; rank < best.size(); ++rank) {
                for (std::size_t later = rank + 1; later < best.size(); ++later) {
                    near.table[rank][later] =
                        rule().gap_between(best[rank].category, best[later].category);
                }
                near.table[rank][kNeighbours] = rule().gap_of(best[rank].match);
            }
        }
    }

    void match(const Rows& rows, const ListCategories& list, const Workers& workers,
               double* matches) const override {
        workers.for_ranges(rows.count(), 256, [&](std::size_t from, std::size_t to) {
            Input input;
            std::vector<Category> listed;
            for (std::size_t row = from; row < to; ++row) {
                stop_if_cancelled();
                listed.clear();
                list(row, listed);
                const bool has_match = !listed.empty() && rule().encode(rows, row, input);
                matches[row] = has_match ? -kInfinity : 0.0;
                for (std::size_t index = 0; has_match && index < listed.size(); ++index) {
                    matches[row] =
                        std::max(matches[row], rule().activate(input, listed[index]).match);
                }
            }
        });
    }

    [[nodiscard]] std::vector<SearchStep> steps(const Rows& rows, double vigilance) const override {
        Input input;
        if (rows.count() == 0 || !rule().encode(rows, 0, input)) {
            return {};
        }
        Shortlist<typename Rule::Choice> everyone;
        everyone.open(-kInfinity, everyone.kUnlimited);
        NoScreen<Rule>(rule()).scan(rule(), input, everyone);
        WatchedField f2{categories(), {memory_, input, everyone}, {}};
        search(f2, std::max(vigilance, Rule::kLeastMatch));
        return f2.steps;
    }

    void keep(const std::vector<Category>& kept, bool in_place) override {
        memory_ = in_place ? std::move(memory_).reduced_to(kept) : memory_.reduced_to(kept);
    }

    void rewrite(CategoryTable categories) override { memory_.rewrite(std::move(categories)); }

    void restore(AnyPrototypes prototypes, NamedArrays arrays, CategoryTable categories) override {
        Rule restored = rule();
        restored.restore(std::get<typename Rule::Storage>(std::move(prototypes)),
                         std::move(arrays));
        memory_ = LongTermMemory<Rule>(std::move(restored), std::move(categories));
    }

   private:
    /// Notes what the search asks of a recognition field.
    struct WatchedField {
        const CategoryTable& categories;
        RecognitionField<Rule> f2;
        std::vector<SearchStep> steps;

        std::optional<Node<typename Rule::Choice>> highest_choice(double vigilance) {
            const auto winner = f2.highest_choice(vigilance);
            if (winner) {
                steps.push_back({categories.records[winner->category].cluster,
                                 static_cast<double>(winner->choice), winner->match, true});
            }
            return winner;
        }

        void reset() {
            steps.back().resonates = false;
            f2.reset();
        }
    };

    LongTermMemory<Rule> memory_;
};

}  // namespace resonart
