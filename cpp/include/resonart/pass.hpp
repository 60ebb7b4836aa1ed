// Learning from a stream.
#pragma once

#include "resonart/engine/network.hpp"

namespace resonart {

/// Presents each row once, and writes its label. If this throws midway, the network has taken the
/// rows before that point whole; its clock tells how many.
inline PassReport partial_fit(AnyNetwork& network, const Rows& rows, const PassOptions& options,
                              Workers& workers, Label* labels) {
    network.check(rows, workers);
    return network.present(rows, options, workers, labels, nullptr);
}

}  // namespace resonart
