// Learning from scratch, in passes. One driver serves clusterers, classifiers and rows held
// elsewhere. Each call takes an empty network; if it throws, discard the network.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "resonart/pass.hpp"
#include "resonart/predict.hpp"

namespace resonart {

struct FitOptions {
    PassOptions pass;
    std::size_t max_passes = 100;
    /// The order in which to present the rows, as a permutation; null for their own.
    const std::int64_t* order = nullptr;
};

struct FitReport {
    std::size_t passes = 0;
    bool converged = false;
};

/// Afterwards `labels` equals what `predict` gives, and the clusters are numbered from 0 in order
/// of birth, none empty.
FitReport fit(AnyNetwork& network, const Rows& rows, const FitOptions& options, Workers& workers,
              Label* labels);

/// ARTMAP, on rows that have classes: passes go on until the rows are all right or nothing changes.
/// `labels` gets the category that each row counts for.
FitReport fit_classifier(AnyNetwork& network, const Rows& rows, const FitOptions& options,
                         Workers& workers, Label* labels);

/// The two things that `fit` does with rows. Both write the ids of categories into its labels.
struct RowSource {
    std::size_t count;
    std::function<PassReport(const PassOptions&)> present;
    /// Labels each row by the search, without learning.
    std::function<void()> relabel;
    /// Called when categories have changed their places.
    std::function<void()> invalidate_cache = [] {};
};

/// `fit` over any source, except that it chooses no representatives, and leaves the ids of
/// categories in `labels`.
FitReport fit(AnyNetwork& network, const RowSource& source, const FitOptions& options,
              Label* labels);

}  // namespace resonart
