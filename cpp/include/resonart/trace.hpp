// One row's search, step by step.
#pragma once

#include <vector>

#include "resonart/engine/network.hpp"

namespace resonart {

/// The search for the first of `rows`, with nothing screened out. A blank row has no steps.
inline std::vector<SearchStep> trace(const AnyNetwork& network, const Rows& rows,
                                     double vigilance) {
    network.check(rows, Workers());
    return network.steps(rows, vigilance);
}

}  // namespace resonart
