#include "resonart/screens/inverted_index.hpp"

#include <algorithm>
#include <cmath>

namespace resonart {
namespace {

template <class Postings>
auto find_posting(Postings& postings, Category category) {
    if (postings.empty() || postings.back().category < category) {
        return postings.end();
    }
    return std::partition_point(postings.begin(), postings.end(),
                                [=](const auto& posting) { return posting.category < category; });
}

std::optional<double> value_of(const SparseVector& row, Feature feature) {
    const auto found = std::lower_bound(row.features.begin(), row.features.end(), feature);
    if (found == row.features.end() || *found != feature) {
        return std::nullopt;
    }
    return row.value(static_cast<std::size_t>(found - row.features.begin()));
}

}  // namespace

std::pair<const InvertedIndex::Posting*, const InvertedIndex::Posting*> InvertedIndex::postings(
    Feature feature, Category first) const {
    const auto found = lists_.find(feature);
    if (found == lists_.end()) {
        return {};
    }
    const auto& list = found->second.postings;
    const auto skipped = first == 0 ? 0 : find_posting(list, first) - list.begin();
    return {list.data() + skipped, list.data() + list.size()};
}

void InvertedIndex::reserve(const SparseVector& input, const SparseTable& prototypes,
                            Category category) {
    for (; !opened_.empty(); opened_.pop_back()) {
        const auto found = lists_.find(opened_.back());
        if (found != lists_.end() && found->second.postings.empty()) {
            lists_.erase(found);
        }
    }
    witness_.reset();
    opened_.reserve(input.size());
    for (const Feature feature : input.features) {
        const auto [list, is_new] = lists_.try_emplace(feature);
        if (is_new) {
            opened_.push_back(feature);
        }
        make_room(list->second.postings);
    }
    if (category == size()) {
        make_room(categories_);
        newborn_features_.reserve(input.size());
        return;
    }
    make_room(categories_[category].features, input.size());
    expected_ = input.features;
    const SparseVector& prototype = prototypes[category];
    for (std::size_t entry = 0; entry < prototype.size() && !witness_; ++entry) {
        // One that is about to become negligible would vanish, and tell nothing.
        if (std::abs(prototype.value(entry)) > 0x1p-400 &&
            !value_of(input, prototype.features[entry])) {
            witness_ = {category, prototype.features[entry], prototype.value(entry)};
        }
    }
}

void InvertedIndex::update(const SparseVector& prototype, Category category) {
    if (category == size()) {
        categories_.push_back({std::exchange(newborn_features_, {})});
    }
    if (!rescale(prototype, category)) {
        repost(prototype, category);
    }
    witness_.reset();
}

bool InvertedIndex::rescale(const SparseVector& prototype, Category category) {
    // Within these, a weight fits a float, and the scale's rounding is far below a float's.
    constexpr double kLeastScale = 0x1p-60;
    constexpr std::uint32_t kMostRescalings = 1024;
    Posted& posted = categories_[category];
    if (!witness_ || witness_->category != category || ++posted.rescalings > kMostRescalings) {
        return false;
    }
    posted.scale *= value_of(prototype, witness_->feature).value_or(0.0) / witness_->value;
    if (posted.scale < kLeastScale || posted.scale > 2.0) {
        return false;
    }
    for (const Feature feature : expected_) {
        if (const auto value = value_of(prototype, feature); !value) {
            withdraw(feature, category);
        } else if (post(feature, category, *value / posted.scale)) {
            posted.features.push_back(feature);
        }
    }
    return true;
}

void InvertedIndex::repost(const SparseVector& prototype, Category category) {
    Posted& posted = categories_[category];
    for (const Feature feature : posted.features) {
        if (!value_of(prototype, feature)) {
            withdraw(feature, category);
        }
    }
    // A binary prototype only loses features, and its weights stay 1.
    if (posted.features.empty() || !prototype.values.empty()) {
        for (std::size_t entry = 0; entry < prototype.size(); ++entry) {
            post(prototype.features[entry], category, prototype.value(entry));
        }
    }
    posted.features = prototype.features;
    posted.scale = 1.0;
    posted.rescalings = 0;
}

bool InvertedIndex::post(Feature feature, Category category, double weight) {
    constexpr double kLeastWeight = 1e-30;  // Not 0, which marks a dead posting.
    const auto stored = static_cast<float>(std::abs(weight) < kLeastWeight ? kLeastWeight : weight);
    List& list = lists_[feature];
    const auto found = find_posting(list.postings, category);
    if (found == list.postings.end() || found->category != category) {
        list.postings.insert(found, {category, stored});
        return true;
    }
    const bool was_dead = std::exchange(found->weight, stored) == 0.0F;
    list.dead -= was_dead ? 1 : 0;
    return was_dead;
}

/// Dead postings go once they are half of their list, so that a long list is not moved for each.
void InvertedIndex::withdraw(Feature feature, Category category) {
    const auto list = lists_.find(feature);
    if (list == lists_.end()) {
        return;
    }
    auto& [postings, dead] = list->second;
    const auto found = find_posting(postings, category);
    if (found == postings.end() || found->category != category || found->weight == 0.0F) {
        return;
    }
    found->weight = 0.0F;
    if (2 * std::size_t{++dead} < postings.size()) {
        return;
    }
    postings.erase(std::remove_if(postings.begin(), postings.end(),
                                  [](const Posting& posting) { return posting.weight == 0.0F; }),
                   postings.end());
    dead = 0;
    if (postings.empty()) {
        lists_.erase(list);
    }
}

}  // namespace resonart
