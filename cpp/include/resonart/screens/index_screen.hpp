// The screen for sparse rows: an inverted index from each feature to the prototypes that hold it.
// Its memory and time follow the non-zeros, whatever the width.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "resonart/node.hpp"
#include "resonart/screens/plan.hpp"
#include "resonart/table.hpp"

namespace resonart {

template <class Rule>
class IndexScreen {
   public:
    using Lanes = NoLanes;
    static constexpr bool kHasLanes = false;
    static constexpr bool kPrunes = true;

    explicit IndexScreen(const Rule& /*rule*/) {}
    // Slots point into the index, so a copy would update the original.
    IndexScreen(const IndexScreen&) = delete;
    IndexScreen& operator=(const IndexScreen&) = delete;
    IndexScreen(IndexScreen&&) noexcept = default;
    IndexScreen& operator=(IndexScreen&&) noexcept = default;
    ~IndexScreen() = default;

    static std::size_t lanes() { return 0; }
    static BlockPlan plan(Category /*categories*/, std::size_t threads) {
        return {256 * threads, false};
    }

    void reserve(const Rule& /*rule*/, const SparseVector& input, Category category) {
        const bool is_newborn = category == slots_.size();
        make_room(slots_);
        spare_slots_.reserve((is_newborn ? 0 : slots_[category].size()) + input.size());
        if (is_newborn || !Rule::kPrototypesOnlyShrink) {
            for (const Feature feature : input.features) {
                make_room(index_[feature]);
            }
        }
    }

    void prefetch(Category /*category*/) const {}

    void update(const Rule& rule, Category category) {
        if (category == slots_.size()) {
            slots_.emplace_back();
        }
        const SparseVector& prototype = rule.prototypes()[category];
        std::vector<Slot>& slots = slots_[category];
        spare_slots_.clear();
        auto old = slots.begin();
        for (std::size_t entry = 0; entry < prototype.size(); ++entry) {
            const Feature feature = prototype.features[entry];
            for (; old != slots.end() && old->feature < feature; ++old) {
                old->weight() = 0.0F;
            }
            const bool is_known = old != slots.end() && old->feature == feature;
            spare_slots_.push_back(is_known ? *old++ : post(feature, category));
            spare_slots_.back().weight() = static_cast<float>(prototype.value(entry));
        }
        for (; old != slots.end(); ++old) {
            old->weight() = 0.0F;
        }
        if (spare_slots_.size() <= slots.capacity()) {
            slots = spare_slots_;
        } else {
            slots = std::exchange(spare_slots_, {});
        }
    }

    static auto bounds_for(const Rule& rule, const typename Rule::Input& input) {
        return exact_bounds(rule, input);
    }

    template <class Sink>
    void scan(const Rule& rule, const typename Rule::Input& input, Sink& sink) const {
        // Kept between calls, so that one row does not pay for a sum per category.
        thread_local Scratch scratch;
        scratch.prepare(slots_.size());
        gather_lists(input, sink.first(), scratch.lists);
        const double needed = rule.needed_dot(input, sink.vigilance(), sink.bar());
        const double unread = leave_out_long_lists(needed, scratch.lists);
        for (const List& list : scratch.lists) {
            for (const Posting* posting = list.begin; posting != list.end; ++posting) {
                scratch.add(posting->category, list.value * posting->weight);
            }
        }
        const auto offer = [&](Category category) {
            const double most = scratch.sums[category].dot + unread;
            if (most >= needed) {
                sink.offer(rule.bound(input, category, most));
            }
        };
        if (needed > 0.0) {
            std::for_each(scratch.touched.begin(), scratch.touched.end(), offer);
        } else {
            for (Category category = sink.first(); category < slots_.size(); ++category) {
                offer(category);
            }
        }
    }

   private:
    struct Posting {
        Category category;
        float weight;
    };

    /// Where one feature of one prototype is posted.
    struct Slot {
        std::vector<Posting>* postings;
        std::uint32_t place;
        Feature feature;

        [[nodiscard]] float& weight() const { return (*postings)[place].weight; }
    };

    /// The postings of one of the row's features.
    struct List {
        const Posting* begin;
        const Posting* end;
        double value;

        [[nodiscard]] std::ptrdiff_t length() const { return end - begin; }
    };

    struct Scratch {
        struct Sum {
            double dot = 0.0;
            bool is_touched = false;
        };
        std::vector<Sum> sums;
        std::vector<Category> touched;
        std::vector<List> lists;

        void prepare(std::size_t categories) {
            for (const Category category : touched) {
                sums[category] = {};
            }
            touched.clear();
            lists.clear();
            sums.resize(std::max(sums.size(), categories));
        }

        void add(Category category, double product) {
            Sum& sum = sums[category];
            if (!sum.is_touched) {
                touched.push_back(category);
                sum.is_touched = true;
            }
            sum.dot += product;
        }
    };

    Slot post(Feature feature, Category category) {
        std::vector<Posting>& postings = index_[feature];
        postings.push_back({category, 0.0F});
        return {&postings, static_cast<std::uint32_t>(postings.size() - 1), feature};
    }

    void gather_lists(const SparseVector& input, Category first, std::vector<List>& lists) const {
        for (std::size_t entry = 0; entry < input.size() && first < slots_.size(); ++entry) {
            const auto found = index_.find(input.features[entry]);
            if (found == index_.end()) {
                continue;
            }
            const Posting* begin = found->second.data();
            const Posting* end = begin + found->second.size();
            // `first` is above 0 only where prototypes shrink, and then postings ascend.
            begin = std::partition_point(begin, end,
                                         [=](const Posting& at) { return at.category < first; });
            lists.push_back({begin, end, input.value(entry)});
        }
    }

    /// Drops the longest lists, as long as their features alone cannot make a category pass.
    /// Returns the most that they could have added to a dot product.
    static double leave_out_long_lists(double needed, std::vector<List>& lists) {
        std::sort(lists.begin(), lists.end(),
                  [](const List& a, const List& b) { return a.length() < b.length(); });
        std::size_t kept = lists.size();
        for (double mass = 0.0; kept > 0; --kept) {
            mass += lists[kept - 1].value * lists[kept - 1].value;
            if (Rule::most_dot(mass) >= needed) {
                break;
            }
        }
        // Each list read tightens the bounds, and the rule says how many postings that is worth.
        std::ptrdiff_t allowance = 0;
        for (std::size_t list = 0; list < kept; ++list) {
            allowance += Rule::kPostingsPerActivation * lists[list].length();
        }
        for (; kept < lists.size() && lists[kept].length() <= allowance; ++kept) {
            allowance -= lists[kept].length();
        }
        double mass = 0.0;
        for (; lists.size() > kept; lists.pop_back()) {
            mass += lists.back().value * lists.back().value;
        }
        return Rule::most_dot(mass);
    }

    std::unordered_map<Feature, std::vector<Posting>> index_;
    std::vector<std::vector<Slot>> slots_;
    std::vector<Slot> spare_slots_;
};

}  // namespace resonart
