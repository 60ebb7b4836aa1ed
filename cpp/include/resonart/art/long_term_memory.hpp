// All that a network has learned: a rule's weights, its screen's index of them, and the table of
// categories, kept in step.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "resonart/art/categories.hpp"
#include "resonart/art/rule.hpp"

namespace resonart {

/// Each change claims its memory before it alters anything, so std::bad_alloc leaves it valid.
template <class Rule>
class LongTermMemory {
   public:
    using Input = typename Rule::Input;
    using Screen = typename Rule::Screen;

    explicit LongTermMemory(Rule rule, CategoryTable categories = {})
        : rule_(std::move(rule)), screen_(rule_) {
        const auto fits = [&](const NamedArray& array) {
            return array.values.size() == categories.size();
        };
        if (rule_.prototypes().size() != categories.size() ||
            !std::all_of(rule_.arrays().begin(), rule_.arrays().end(), fits)) {
            throw std::invalid_argument("a network needs one record for each prototype");
        }
        rewrite(std::move(categories));
        for (Category category = 0; category < size(); ++category) {
            stop_if_cancelled();
            screen_.update(rule_, category);
        }
        adapt_screen(-kInfinity, Workers());
    }

    [[nodiscard]] const Rule& rule() const { return rule_; }
    [[nodiscard]] const Screen& screen() const { return screen_; }
    [[nodiscard]] const CategoryTable& categories() const { return categories_; }
    [[nodiscard]] Category size() const { return categories_.size(); }
    /// Whether some cluster may have several categories.
    [[nodiscard]] bool has_joined() const { return has_joined_; }
    /// The clock when the category's weights last changed.
    [[nodiscard]] std::int64_t changed_at(Category category) const { return changed_at_[category]; }

    /// Prefetches the memory that learning in this category would touch.
    void prefetch(Category category) const {
        resonart::prefetch(rule_.prototypes(), category);
        resonart::prefetch(&categories_.records[category], sizeof(CategoryRecord));
        screen_.prefetch(category);
    }

    void adapt_screen(double vigilance, const Workers& workers) {
        screen_.adapt(rule_, vigilance, workers);
    }

    /// Moves a winner's prototype towards the input. Returns whether it changed.
    template <class... Options>
    bool learn(const Input& input, const Node<typename Rule::Choice>& winner, Options... options) {
        screen_.reserve(rule_, input, winner.category);
        if (!rule_.learn(input, winner, options...)) {
            return false;
        }
        note_change(winner.category);
        return true;
    }

    /// Founds a category on the input: in the cluster of `sibling`, or else in a new one.
    Category commit(const Input& input, std::int64_t class_index, std::optional<Category> sibling) {
        const Category category = size();
        make_room(categories_.records);
        make_room(changed_at_);
        for (std::vector<double>& means : categories_.targets) {
            make_room(means);
        }
        screen_.reserve(rule_, input, category);
        rule_.commit(input);
        for (std::vector<double>& means : categories_.targets) {
            means.push_back(0.0);
        }
        const Label id = categories_.next_id++;
        categories_.records.push_back(
            {id, 0, 0, kNoRow, class_index, sibling ? categories_.records[*sibling].cluster : id});
        has_joined_ = has_joined_ || sibling.has_value();
        changed_at_.push_back(0);
        note_change(category);
        return category;
    }

    /// In a network of means: takes a row into the category that has this id in another network.
    void average(const Input& input, Label id, std::int64_t class_index, const double* targets) {
        std::optional<Category> category = categories_.find(id);
        if (id >= categories_.next_id) {
            categories_.next_id = id;
            category = commit(input, class_index, std::nullopt);
        }
        if (!category) {
            return;
        }
        const double share = 1.0 / static_cast<double>(categories_.records[*category].size + 1);
        if constexpr (Rule::kLearnsInPart) {  // Sets have no mean, so the first stands for all.
            if (share < 1.0) {
                learn(input, {0.0, 0.0, *category}, share);
            }
        }
        for (std::vector<double>& means : categories_.targets) {
            means[*category] += share * (*targets++ - means[*category]);
        }
        count_row(category);
    }

    /// Makes the row that is being presented the category's.
    void name_representative(Category category) {
        categories_.records[category].representative = categories_.clock;
    }

    /// Makes one cluster of two categories' clusters, under the older id.
    void join(Category left, Category right) {
        auto& records = categories_.records;
        const Label older = std::min(records[left].cluster, records[right].cluster);
        const Label younger = std::max(records[left].cluster, records[right].cluster);
        for (std::size_t category = 0; older != younger && category < records.size(); ++category) {
            records[category].cluster =
                records[category].cluster == younger ? older : records[category].cluster;
        }
        has_joined_ = true;
    }

    /// Ends a row's presentation.
    void count_row(std::optional<Category> category) {
        ++categories_.clock;
        if (category) {
            ++categories_.records[*category].size;
            categories_.records[*category].last_resonance = categories_.clock;
        }
    }

    /// Replaces the table by another account of the same categories.
    void rewrite(CategoryTable categories) {
        changed_at_.assign(categories.size(), 0);
        categories_ = std::move(categories);
        has_joined_ =
            std::any_of(categories_.records.begin(), categories_.records.end(),
                        [](const CategoryRecord& record) { return record.cluster != record.id; });
    }

    /// Only the categories `kept`, which must ascend, with their ids. Each old part goes before the
    /// next new one is made, so this one is left unusable.
    LongTermMemory reduced_to(const std::vector<Category>& kept) && {
        screen_ = Screen(rule_);
        return reduced(std::move(rule_), std::move(categories_), kept);
    }

    [[nodiscard]] LongTermMemory reduced_to(const std::vector<Category>& kept) const& {
        return reduced(rule_, categories_, kept);
    }

   private:
    static LongTermMemory reduced(Rule rule, CategoryTable categories,
                                  const std::vector<Category>& kept) {
        categories.records = select(categories.records, kept);
        for (std::vector<double>& means : categories.targets) {
            means = select(means, kept);
        }
        NamedArrays arrays = rule.arrays();
        for (NamedArray& array : arrays) {
            array.values = select(array.values, kept);
        }
        rule.restore(select(rule.prototypes(), kept), std::move(arrays));
        return LongTermMemory(std::move(rule), std::move(categories));
    }

    void note_change(Category category) {
        screen_.update(rule_, category);
        changed_at_[category] = categories_.clock + 1;
    }

    Rule rule_;
    Screen screen_;
    CategoryTable categories_;
    std::vector<std::int64_t> changed_at_;
    bool has_joined_ = false;
};

}  // namespace resonart
