// For a rule that has no cheap bound: every category is activated for every row.
#pragma once

#include <cstddef>

#include "resonart/node.hpp"
#include "resonart/screens/plan.hpp"
#include "resonart/workers.hpp"

namespace resonart {

template <class Rule>
class NoScreen {
   public:
    using Lanes = NoLanes;
    static constexpr bool kHasLanes = false;
    static constexpr bool kPrunes = false;

    explicit NoScreen(const Rule& /*rule*/) {}

    static std::size_t lanes() { return 0; }
    static BlockPlan plan(Category /*categories*/, std::size_t threads) {
        return {16 * threads, false};
    }
    void reserve(const Rule& /*rule*/, const typename Rule::Input& /*input*/,
                 Category /*category*/) {}
    void prefetch(Category /*category*/) const {}

    void update(const Rule& /*rule*/, Category /*category*/) {}

    static auto bounds_for(const Rule& rule, const typename Rule::Input& input) {
        return exact_bounds(rule, input);
    }

    template <class Sink>
    void scan(const Rule& rule, const typename Rule::Input& input, Sink& sink) const {
        for (Category category = sink.first(); category < rule.prototypes().size(); ++category) {
            stop_if_cancelled();
            sink.offer(rule.activate(input, category));
        }
    }
};

}  // namespace resonart
