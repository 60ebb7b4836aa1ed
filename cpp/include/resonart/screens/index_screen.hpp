// The screen for sparse rows. Its memory and time follow the non-zeros, whatever the width.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/art/node.hpp"
#include "resonart/data/table.hpp"
#include "resonart/screens/inverted_index.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

template <class Rule>
class IndexScreen : public NoScreen<Rule> {
   public:
    static constexpr bool kPrunes = true;

    explicit IndexScreen(const Rule& rule) : NoScreen<Rule>(rule) { expect(&requirements); }

    static std::size_t block_rows(Category /*categories*/, std::size_t threads) {
        return 256 * threads;
    }

    void reserve(const Rule& rule, const SparseVector& input, Category category) {
        if (category == index_.size() || !Rule::kPrototypesOnlyShrink) {
            index_.reserve(input, rule.prototypes(), category);
        }
    }

    void update(const Rule& rule, Category category) {
        index_.update(rule.prototypes()[category], category);
    }

    template <class Sink>
    void scan(const Rule& rule, const typename Rule::Input& input, Sink& sink) const {
        // Kept between calls, so that one row does not pay for a sum per category.
        thread_local Scratch scratch;
        scratch.prepare(index_.size());
        gather_lists(input, sink.first(), scratch.lists);
        const double needed = rule.needed_dot(input, sink.vigilance(), sink.bar());
        const double unread = leave_out_long_lists(needed, scratch.lists);
        for (const List& list : scratch.lists) {
            for (const Posting* posting = list.begin; posting != list.end; ++posting) {
                scratch.add(posting->category, list.value * posting->weight);
            }
        }
        const auto offer = [&](Category category) {
            const double most = (scratch.sums[category].dot * index_.scale(category)) + unread;
            if (most >= needed) {
                sink.offer(rule.bound(input, category, most));
            }
        };
        if (needed > 0.0) {
            std::for_each(scratch.touched.begin(), scratch.touched.end(), offer);
        } else {
            for (Category category = sink.first(); category < index_.size(); ++category) {
                offer(category);
            }
        }
    }

   private:
    using Posting = InvertedIndex::Posting;

    static void requirements(const Rule& rule, const typename Rule::Input& input,
                             Category category) {
        // The least product that can meet a row's demands, and what a product allows at most.
        expect<double>(rule.needed_dot(input, /*vigilance=*/0.0, /*bar=*/0.0));
        expect<Node<typename Rule::Choice>>(rule.bound(input, category, /*dot=*/0.0));
        // The most that some of a row's entries can add to a product.
        expect<double>(Rule::most_dot(/*squared_norm_of_entries=*/0.0));
        // How many postings are worth reading to save one activation.
        expect<std::ptrdiff_t>(Rule::kPostingsPerActivation);
    }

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

    void gather_lists(const SparseVector& input, Category first, std::vector<List>& lists) const {
        for (std::size_t entry = 0; entry < input.size() && first < index_.size(); ++entry) {
            const auto [begin, end] = index_.postings(input.features[entry], first);
            if (begin != end) {
                lists.push_back({begin, end, input.value(entry)});
            }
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

    InvertedIndex index_;
};

}  // namespace resonart
