// One row's search with nothing screened out, step by step.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "resonart/network.hpp"
#include "resonart/recognition_field.hpp"
#include "resonart/search.hpp"

namespace resonart {

struct SearchStep {
    Label id;
    double choice;
    double match;
    /// False if the category was reset.
    bool resonates;
};

namespace detail {

/// Notes what the search asks of a recognition field.
template <class Rule>
struct WatchedField {
    const Network<Rule>& network;
    RecognitionField<Rule> f2;
    std::vector<SearchStep> steps;

    std::optional<Node<typename Rule::Choice>> highest_choice(double vigilance) {
        const auto winner = f2.highest_choice(vigilance);
        if (winner) {
            steps.push_back({network.id(winner->category), static_cast<double>(winner->choice),
                             winner->match, true});
        }
        return winner;
    }

    void reset() {
        steps.back().resonates = false;
        f2.reset();
    }
};

}  // namespace detail

/// The search for the first of `rows`. A blank row has no steps.
template <class Rule>
std::vector<SearchStep> trace(const Network<Rule>& network, const Rows& rows, double vigilance) {
    network.check(rows, Workers());
    typename Rule::Input input;
    if (rows.count() == 0 || !network.rule().encode(rows, 0, input)) {
        return {};
    }
    Shortlist<typename Rule::Choice> everyone;
    everyone.open(-kInfinity, everyone.kUnlimited);
    for (Category category = 0; category < network.size(); ++category) {
        stop_if_cancelled();
        everyone.offer(network.rule().activate(input, category));
    }
    detail::WatchedField<Rule> watched{network, {network, input, everyone}, {}};
    search(watched, std::max(vigilance, Rule::kLeastMatch));
    return watched.steps;
}

}  // namespace resonart
