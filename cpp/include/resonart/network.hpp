// A network: a rule's prototypes, its screen's index of them, and the ledger, kept in step.
//
// docs/architecture.md lists what a rule and a screen must provide.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "resonart/ledger.hpp"
#include "resonart/node.hpp"
#include "resonart/rows.hpp"
#include "resonart/table.hpp"

namespace resonart {

/// Each change claims its memory before it alters anything, so std::bad_alloc leaves it valid.
template <class Rule>
class Network {
   public:
    using Input = typename Rule::Input;
    using Screen = typename Rule::Screen;
    using Candidate = Node<typename Rule::Choice>;

    explicit Network(Rule rule, Ledger ledger = {})
        : rule_(std::move(rule)), screen_(rule_), ledger_(std::move(ledger)), changed_at_(size()) {
        if (rule_.prototypes().size() != size()) {
            throw std::invalid_argument("a network needs one record for each prototype");
        }
        for (Category category = 0; category < size(); ++category) {
            stop_if_cancelled();
            screen_.update(rule_, category);
        }
    }

    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    Network(Network&&) noexcept = default;
    Network& operator=(Network&&) noexcept = default;
    ~Network() = default;

    [[nodiscard]] const Rule& rule() const { return rule_; }
    [[nodiscard]] const Screen& screen() const { return screen_; }
    [[nodiscard]] const Ledger& ledger() const { return ledger_; }
    [[nodiscard]] Category size() const { return static_cast<Category>(ledger_.records.size()); }
    [[nodiscard]] Label id(Category category) const { return ledger_.records[category].id; }

    /// The clock when the category's prototype last changed.
    [[nodiscard]] std::int64_t changed_at(Category category) const { return changed_at_[category]; }

    [[nodiscard]] std::optional<Category> find(Label id) const {
        const auto& records = ledger_.records;
        const auto found = std::partition_point(records.begin(), records.end(),
                                                [=](const Record& at) { return at.id < id; });
        if (found == records.end() || found->id != id) {
            return std::nullopt;
        }
        return static_cast<Category>(found - records.begin());
    }

    /// Asks for the memory that learning in this category would touch.
    void prefetch(Category category) const {
        resonart::prefetch(rule_.prototypes(), category);
        resonart::prefetch(&ledger_.records[category], sizeof(Record));
        screen_.prefetch(category);
    }

    void check(const Rows& rows, const Workers& workers) const {
        rows.check(Rule::kDomain, rule_.width(), rule_.kernels(), workers);
    }

    /// Moves the resonating prototype towards the input. Returns whether it changed.
    bool learn(const Input& input, const Candidate& winner) {
        screen_.reserve(rule_, input, winner.category);
        if (!rule_.learn(input, winner)) {
            return false;
        }
        note_change(winner.category);
        return true;
    }

    /// Founds a category with the input as its prototype.
    Category commit(const Input& input, std::int64_t class_index) {
        const Category category = size();
        make_room(ledger_.records);
        make_room(changed_at_);
        screen_.reserve(rule_, input, category);
        rule_.commit(input);
        ledger_.records.push_back({ledger_.next_id++, 0, 0, kNoRow, class_index});
        changed_at_.push_back(0);
        note_change(category);
        return category;
    }

    /// Ends a row's presentation, and returns its label.
    Label count_row(std::optional<Category> category) {
        ++ledger_.clock;
        if (!category) {
            return kNoCluster;
        }
        Record& record = ledger_.records[*category];
        ++record.size;
        record.last_resonance = ledger_.clock;
        return record.id;
    }

    /// Drops every category but `kept`, which must ascend. Ids do not change.
    void keep(const std::vector<Category>& kept) {
        Ledger ledger{select(ledger_.records, kept), ledger_.clock, ledger_.next_id};
        *this = Network(rule_.with_prototypes(select(rule_.prototypes(), kept)), std::move(ledger));
    }

    /// The same in less memory, since each old part goes before the next new one is made. If it
    /// throws, the network is left unusable.
    void keep_or_perish(const std::vector<Category>& kept) {
        screen_ = Screen(rule_);
        ledger_.records = select(ledger_.records, kept);
        rule_ = rule_.with_prototypes(select(rule_.prototypes(), kept));
        *this = Network(std::move(rule_), std::move(ledger_));
    }

    /// Replaces the ledger by another account of the same categories.
    void rewrite_ledger(Ledger ledger) {
        ledger_ = std::move(ledger);
        std::fill(changed_at_.begin(), changed_at_.end(), 0);
    }

   private:
    void note_change(Category category) {
        screen_.update(rule_, category);
        changed_at_[category] = ledger_.clock + 1;
    }

    Rule rule_;
    Screen screen_;
    Ledger ledger_;
    std::vector<std::int64_t> changed_at_;
};

}  // namespace resonart
