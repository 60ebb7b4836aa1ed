// One learning pass, as the papers have it: a row at a time, on one thread. It defines the result
// of every other pass.
#pragma once

#include "resonart/engine/presentation.hpp"

namespace resonart {

template <class Rule>
PassReport plain_pass(LongTermMemory<Rule>& memory, const Rows& rows, const PassOptions& options,
                      Workers& workers, Label* labels) {
    PassState<Rule> pass(memory, options);
    typename Rule::Input input;
    Shortlist<typename Rule::Choice> candidates;
    for (std::size_t row = 0; row < rows.count(); ++row) {
        stop_if_cancelled();
        const MapField map_field = pass.map_field(rows, row);
        const auto known = pass.known_category(row);
        if (!known && memory.rule().encode(rows, row, input) && map_field.admits_row()) {
            candidates.open(pass.vigilance, tuning().list_capacity, map_field);
            memory.screen().scan(memory.rule(), input, candidates);
            labels[row] = Presentation<Rule>(pass, input, candidates, map_field).run();
        } else {
            labels[row] = pass.end_row(known);
        }
        workers.count_rows(1);
    }
    return pass.report;
}

}  // namespace resonart
