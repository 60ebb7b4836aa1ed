// Screening on one machine, for a pass that will be made later or elsewhere.
//
// Where prototypes only shrink, a row's candidates in any earlier state of the network, and the
// categories born since, are all that its search needs. So many machines can screen their rows at
// once, and the pass itself, which must go in order, has little left to do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "resonart/candidate_memory.hpp"
#include "resonart/pass.hpp"

namespace resonart {

/// For each row in turn: the first category that it has not met, the number of its candidates,
/// and those candidates. An empty survey knows nothing.
using Survey = std::vector<Category>;

namespace detail {

inline void recollect(const Survey& survey, std::size_t rows, Category categories,
                      CandidateMemory& memory) {
    const Category* next = survey.data();
    const Category* const end = next + survey.size();
    for (std::size_t first = 0; first < rows && !survey.empty();
         first += CandidateMemory::kPageRows) {
        const Category* const page_begin = next;
        const std::size_t count = std::min(CandidateMemory::kPageRows, rows - first);
        Category first_unseen = 0;
        for (std::size_t row = 0; row < count; ++row, next += 2 + next[1]) {
            if (end - next < 2 || end - next - 2 < next[1] || next[0] > categories ||
                std::any_of(next + 2, next + 2 + next[1],
                            [=](Category at) { return at >= next[0]; })) {
                throw std::invalid_argument("the survey is not of these rows and this network");
            }
            first_unseen = std::max(first_unseen, next[0]);
        }
        CandidateMemory::Page page(first_unseen, Recollection::kNeverSearched);
        for (const Category* row = page_begin; row != next; row += 2 + row[1]) {
            page.add_candidates(row + 2, row + 2 + row[1]);
            page.end_row(row[0] == first_unseen);
        }
        memory.store(first, std::move(page));
    }
}

}  // namespace detail

/// Screens the rows, going on from an `earlier` survey of them at this vigilance. It changes
/// nothing in the network. For a rule whose prototypes move freely, the result is empty.
template <class Rule>
Survey survey(Network<Rule>& network, const Rows& rows, double vigilance, Workers& workers,
              const Survey& earlier = {}) {
    Survey found;
    if constexpr (Rule::kPrototypesOnlyShrink) {
        network.check(rows, workers);
        CandidateMemory memory(rows.count(), network.rule().row_bytes());
        detail::recollect(earlier, rows.count(), network.size(), memory);
        Pass<Rule>(network, {vigilance}, workers, nullptr, &memory).survey(rows);
        for (std::size_t row = 0; row < rows.count(); ++row) {
            const Recollection past = memory.recall(row);
            found.insert(found.end(), {past.first_unseen, past.count});
            found.insert(found.end(), past.begin(), past.end());
        }
    }
    return found;
}

/// `partial_fit`, with the same result, for rows that have been surveyed.
template <class Rule>
PassReport partial_fit(Network<Rule>& network, const Rows& rows, const PassOptions& options,
                       Workers& workers, Label* labels, const Survey& surveyed) {
    if (surveyed.empty()) {
        return partial_fit(network, rows, options, workers, labels);
    }
    network.check(rows, workers);
    CandidateMemory memory(rows.count(), network.rule().row_bytes());
    detail::recollect(surveyed, rows.count(), network.size(), memory);
    return Pass<Rule>(network, options, workers, labels, &memory).run(rows);
}

}  // namespace resonart
