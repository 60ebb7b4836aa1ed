// Supervised answers, by kriging over a row's nearest categories.
//
// A vote by distance cannot tell ten neighbours that repeat each other from ten independent ones.
// Kriging can, and it keeps no global state, so nothing is forgotten. It reads a *network of
// means*, which has each category's mean row, its count, and its class or its mean targets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/engine/any_network.hpp"

namespace resonart {

/// Takes rows into the means of the categories that learned them, which `labels` has by id. New ids
/// must come in ascending order. `targets` has as many for each row as the network has, if any.
/// Both follow the order in which the rows are read.
void average(AnyNetwork& means, const Rows& rows, const Label* labels, const double* targets,
             const Workers& workers);

struct Kriging {
    /// The number of classes, or of targets.
    std::size_t outputs;
    /// For each of these there is one answer: how much of a row's target is chance.
    std::vector<double> noises;
};

/// Writes, for each row and noise, each class's share or each target. Shares may stray beyond 0 and
/// 1. A row that excites no category gets those of all rows. `matches` gets each row's best,
/// or NaN for a blank row.
void krige(const AnyNetwork& means, const Rows& rows, const Kriging& kriging, Workers& workers,
           double* answers, double* matches);

}  // namespace resonart
