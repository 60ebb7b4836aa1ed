// Querying a network with rows, without learning: the one path behind every kind of prediction.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "resonart/art/search.hpp"
#include "resonart/engine/any_network.hpp"
#include "resonart/screens/block.hpp"
#include "resonart/screens/recognition_field.hpp"

namespace resonart {

/// The sink of a query. Each contender is activated at once, so the demands rise as fast as can be.
template <class Rule>
class BestCategories {
   public:
    using Candidate = Node<typename Rule::Choice>;

    void open(const LongTermMemory<Rule>& memory, const typename Rule::Input& input,
              const Query& query, const MapField& map_field, std::size_t row) {
        const auto& records = memory.categories().records;
        const auto is_earlier = [&](const CategoryRecord& record) {
            return query.own_id && record.id <= *query.own_id + static_cast<Label>(row);
        };
        first_ = static_cast<Category>(
            std::partition_point(records.begin(), records.end(), is_earlier) - records.begin());
        memory_ = &memory;
        input_ = &input;
        query_ = &query;
        map_field_ = map_field;
        vigilance_ = std::max(query.vigilance, Rule::kLeastMatch);
        heap_.clear();
    }

    [[nodiscard]] double vigilance() const {
        // A younger category that only equals the worst match would lose the tie.
        return is_full() && query_->ranks_by_match ? std::nextafter(heap_[0].match, kInfinity)
                                                   : vigilance_;
    }
    [[nodiscard]] double bar() const {
        return is_full() && !query_->ranks_by_match ? static_cast<double>(heap_[0].choice)
                                                    : -kInfinity;
    }
    [[nodiscard]] Category first() const { return first_; }

    bool offer(Candidate node) {
        if (!node.exact && is_wanted(node)) {
            node = memory_->rule().activate(*input_, node.category);
        }
        if (!is_wanted(node) || !displaces_its_sibling(node)) {
            return false;
        }
        if (is_full()) {
            replace_worst(node);
        } else if (heap_.push_back(node); is_full()) {
            std::make_heap(heap_.begin(), heap_.end(), order());
        }
        return is_full();
    }

    void answer(std::vector<Node<double>>& best) {
        if constexpr (!RecognitionField<Rule>::kGoesByChoice) {
            if (!query_->ranks_by_match && query_->count == 1) {
                Shortlist<typename Rule::Choice> unused;
                RecognitionField<Rule> f2(*memory_, *input_, unused);
                const auto winner = search(f2, vigilance_, map_field_);
                heap_.assign(winner ? 1 : 0, winner.value_or(Candidate{}));
            }
        }
        std::sort(heap_.begin(), heap_.end(), order());
        best.clear();
        for (const Candidate& node : heap_) {
            best.push_back({static_cast<double>(node.choice), node.match, node.category});
        }
    }

   private:
    [[nodiscard]] bool is_full() const { return heap_.size() == query_->count; }

    /// As a heap's order, this keeps the worst in front.
    [[nodiscard]] auto order() const {
        return [by_match = query_->ranks_by_match](const Candidate& a, const Candidate& b) {
            return by_match ? a.match > b.match || (a.match == b.match && a.category < b.category)
                            : outranks(a, b);
        };
    }

    [[nodiscard]] bool is_wanted(const Candidate& node) const {
        return node.match >= vigilance_ && (!is_full() || order()(node, heap_[0])) &&
               map_field_.accepts(node.category);
    }

    /// In half the time of pop_heap and push_heap, and most of a query for many goes here.
    void replace_worst(const Candidate& node) {
        const auto is_better = order();
        std::size_t place = 0;
        for (std::size_t child = 1; child < heap_.size(); child = (2 * place) + 1) {
            child += child + 1 < heap_.size() && is_better(heap_[child], heap_[child + 1]) ? 1 : 0;
            if (!is_better(node, heap_[child])) {
                break;
            }
            heap_[place] = heap_[child];
            place = child;
        }
        heap_[place] = node;
    }

    bool displaces_its_sibling(const Candidate& node) {
        if (!query_->one_per_cluster || !memory_->has_joined()) {
            return true;
        }
        const auto& records = memory_->categories().records;
        const auto sibling = std::find_if(heap_.begin(), heap_.end(), [&](const Candidate& other) {
            return records[other.category].cluster == records[node.category].cluster;
        });
        if (sibling == heap_.end() || order()(*sibling, node)) {
            return sibling == heap_.end();
        }
        heap_.erase(sibling);
        return true;
    }

    const LongTermMemory<Rule>* memory_ = nullptr;
    const typename Rule::Input* input_ = nullptr;
    const Query* query_ = nullptr;
    MapField map_field_;
    Category first_ = 0;
    double vigilance_ = 0.0;
    std::vector<Candidate> heap_;
};

template <class Rule>
void run_query(const LongTermMemory<Rule>& memory, const Rows& rows, const Query& query,
               Workers& workers, const TakeAnswer& take) {
    if (query.count == 0) {
        return;
    }
    using Sink = BestCategories<Rule>;
    Block<Rule, Sink> block;
    typename Rule::Screen::template Loop<Sink> loop(memory, block);
    // With nothing to resolve, larger blocks cost nothing and balance the threads better.
    const std::size_t planned =
        tuned_block_rows(4 * memory.screen().block_rows(memory.size(), workers.threads()));
    for (std::size_t begin = 0; begin < rows.count(); begin += block.size()) {
        const std::size_t count = std::min(planned, rows.count() - begin);
        block.encode(memory.rule(), rows, begin, count, workers, [&](std::size_t row) {
            block.sink(row).open(memory, block.input(row), query,
                                 MapField::of(rows, begin + row, memory.categories()), begin + row);
        });
        loop.screen(workers, [&](std::size_t row) {
            thread_local std::vector<Node<double>> best;
            block.sink(row).answer(best);
            take(begin + row, best);
        });
        workers.count_rows(count);
    }
}

}  // namespace resonart
