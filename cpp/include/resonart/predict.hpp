// Asking a network about rows, without learning.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <string>

#include "resonart/block.hpp"
#include "resonart/network.hpp"
#include "resonart/recognition_field.hpp"
#include "resonart/search.hpp"
#include "resonart/shortlist.hpp"

namespace resonart {
namespace detail {

/// Calls `open(sink, input, row)` for every row, screens it, then calls `finish(sink, input, row)`
/// unless it is blank.
template <class Sink, class Rule, class Open, class Finish>
void screen_rows(const Network<Rule>& network, const Rows& rows, Workers& workers, const Open& open,
                 const Finish& finish) {
    Block<Rule, Sink> block(network, workers);
    // With nothing to resolve, larger blocks cost nothing and balance the threads better.
    const BlockPlan plan = network.screen().plan(network.size(), workers.threads());
    const std::size_t planned =
        std::min(plan.rows * (plan.is_shared ? 4 : 4 * workers.threads()), kLargestBlock);
    for (std::size_t begin = 0; begin < rows.count(); begin += block.size()) {
        block.encode(rows, begin, std::min(planned, rows.count() - begin), [&](std::size_t row) {
            open(block.sink(row), block.input(row), begin + row);
        });
        block.screen(
            [&](std::size_t row) { finish(block.sink(row), block.input(row), begin + row); });
        workers.count_rows(block.size());
    }
}

/// A sink that keeps the highest match, by raising its vigilance past each one that it meets.
template <class Rule>
class HighestMatch {
   public:
    void open(const Rule& rule, const typename Rule::Input& input) {
        rule_ = &rule;
        input_ = &input;
        vigilance_ = Rule::kLeastMatch;
        highest_ = 0.0;
    }

    [[nodiscard]] double vigilance() const { return vigilance_; }
    [[nodiscard]] double bar() const { return -kInfinity; }
    [[nodiscard]] Category first() const { return 0; }
    [[nodiscard]] double highest() const { return highest_; }

    bool offer(Node<typename Rule::Choice> node) {
        if (!node.exact && node.match >= vigilance_) {
            node = rule_->activate(*input_, node.category);
        }
        if (node.match < vigilance_) {
            return false;
        }
        highest_ = node.match;
        vigilance_ = std::nextafter(highest_, kInfinity);
        return true;
    }

   private:
    const Rule* rule_ = nullptr;
    const typename Rule::Input* input_ = nullptr;
    double vigilance_ = 0.0;
    double highest_ = 0.0;
};

/// A shortlist for a search that cannot raise vigilance, and so needs only its best node. Each
/// contender is activated at once, which lifts the bar as fast as can be.
template <class Rule>
class Contenders : public Shortlist<typename Rule::Choice> {
   public:
    using List = Shortlist<typename Rule::Choice>;

    void open(const Rule& rule, const typename Rule::Input& input, double vigilance) {
        rule_ = &rule;
        input_ = &input;
        List::open(vigilance, 1);
    }

    bool offer(typename List::Candidate node) {
        if (!node.exact && List::is_wanted(node)) {
            node = rule_->activate(*input_, node.category);
        }
        if (!List::is_wanted(node)) {
            return false;
        }
        List::demand_at_least(node);
        List::offer(node);
        return true;
    }

   private:
    const Rule* rule_ = nullptr;
    const typename Rule::Input* input_ = nullptr;
};

template <class Rule>
void label_checked_rows(const Network<Rule>& network, const Rows& rows, double vigilance,
                        Workers& workers, Label* labels) {
    vigilance = std::max(vigilance, Rule::kLeastMatch);
    std::fill_n(labels, rows.count(), kNoCluster);
    screen_rows<Contenders<Rule>>(
        network, rows, workers,
        [&](Contenders<Rule>& list, const auto& input, std::size_t row) {
            list.open(network.rule(), input, vigilance);
            list.heed(Teacher::of(rows, row, network.ledger(), kNoMatchTracking));
        },
        [&](Contenders<Rule>& list, const auto& input, std::size_t row) {
            RecognitionField<Rule> f2(network, input, list);
            if (const auto winner = search(f2, vigilance, list.teacher())) {
                labels[row] = network.id(winner->category);
            }
        });
}

/// Writes the matches of `count` rows from `begin`; `labels` is indexed by row, `matches` from 0.
template <class Rule>
void match_checked_rows(const Network<Rule>& network, const Rows& rows, std::size_t begin,
                        std::size_t count, const Label* labels, const Workers& workers,
                        double* matches) {
    workers.for_ranges(count, 256, [&](std::size_t from, std::size_t to) {
        typename Rule::Input input;
        for (std::size_t offset = from; offset < to; ++offset) {
            stop_if_cancelled();
            const Label label = labels[begin + offset];
            const auto category = network.find(label);
            if (!category && label != kNoCluster) {
                throw std::invalid_argument("row " + std::to_string(begin + offset) +
                                            " has the label " + std::to_string(label) +
                                            ", and no cluster has that id");
            }
            matches[offset] = category && network.rule().encode(rows, begin + offset, input)
                                  ? network.rule().activate(input, *category).match
                                  : 0.0;
        }
    });
}

}  // namespace detail

/// Writes the id of the category that each row resonates with, or kNoCluster.
template <class Rule>
void predict(const Network<Rule>& network, const Rows& rows, double vigilance, Workers& workers,
             Label* labels) {
    network.check(rows, workers);
    detail::label_checked_rows(network, rows, vigilance, workers, labels);
}

/// ARTMAP's answer: the class of the category with the highest choice, however poor its match.
/// `is_guess`, if given, marks the rows that excite no category. Then every choice is 0, and the
/// tie goes to the oldest; with no category at all, the class is kNoClass.
template <class Rule>
void classify(const Network<Rule>& network, const Rows& rows, Workers& workers,
              std::int64_t* classes, bool* is_guess = nullptr) {
    predict(network, rows, -kInfinity, workers, classes);
    const auto& records = network.ledger().records;
    for (std::size_t row = 0; row < rows.count(); ++row) {
        const auto winner = network.find(classes[row]);
        classes[row] = records.empty() ? kNoClass : records[winner.value_or(0)].class_index;
        if (is_guess != nullptr) {
            is_guess[row] = !winner;
        }
    }
}

/// Writes the highest match that any category gives each row; 0 for a blank row.
template <class Rule>
void score_samples(const Network<Rule>& network, const Rows& rows, Workers& workers,
                   double* scores) {
    using Sink = detail::HighestMatch<Rule>;
    network.check(rows, workers);
    std::fill_n(scores, rows.count(), 0.0);
    detail::screen_rows<Sink>(
        network, rows, workers,
        [&](Sink& sink, const auto& input, std::size_t /*row*/) {
            sink.open(network.rule(), input);
        },
        [&](Sink& sink, const auto& /*input*/, std::size_t row) { scores[row] = sink.highest(); });
}

/// Writes each row's match with the category that `labels` names; 0 for kNoCluster.
template <class Rule>
void match_samples(const Network<Rule>& network, const Rows& rows, const Label* labels,
                   Workers& workers, double* matches) {
    network.check(rows, workers);
    detail::match_checked_rows(network, rows, 0, rows.count(), labels, workers, matches);
}

}  // namespace resonart
