// Learning after a fit over vectors. A cluster collects the rows that it takes, and now and then
// they join its running mean. Those that match it poorly also wait in a pool, until some that wait
// there make a case for a cluster of their own.
#pragma once

#include <cstdint>
#include <vector>

#include "resonart/engine/any_network.hpp"

namespace resonart {

/// For each cluster. Those of several partitions add up exactly, in any order.
struct ClusterSums {
    SparseTable sums;
    std::vector<double> weights;
};

/// What is known of a group in the pool, beside its mean.
struct WaitingGroup {
    /// In sixteenths of a row.
    std::int64_t weight;
    /// The place of the category that most of its rows were nearest to, and its share of them.
    std::int64_t home;
    std::int64_t counted;
    /// One of its rows, by the network's clock.
    std::int64_t example;
};

/// All that a short-term memory holds, as plain values.
struct MemoryState {
    /// For each of the network's categories: its mean, the rows that made it, and those since.
    SparseTable means;
    std::vector<double> weights;
    ClusterSums collected;
    /// For each group in the pool: its mean, and how much less scatter its rows would have about
    /// it.
    SparseTable waiting;
    std::vector<double> gains;
    std::vector<WaitingGroup> groups;
    /// A row that matches below this waits.
    double doubt = 1.0;
    /// The gain that founds a cluster.
    double price = 0.0;
    /// The means move once in so many rows, and the pool remembers about as many.
    std::int64_t window = 0;
    /// The rows since the means moved, and what has come to wait since the pool was looked at.
    std::int64_t unpublished = 0;
    std::int64_t arrivals = 0;
};

/// `VectorLinkage::memory` makes one. Its results do not depend on how rows are cut into batches.
class ShortTermMemory {
   public:
    ShortTermMemory() = default;
    ShortTermMemory(const ShortTermMemory&) = delete;
    ShortTermMemory& operator=(const ShortTermMemory&) = delete;
    virtual ~ShortTermMemory() = default;

    /// Writes what `predict` gives each row at its turn, or the cluster that a far one founds. If
    /// this throws midway, the rows whose labels are written have been taken whole.
    virtual void present(AnyNetwork& network, const Rows& rows, const PassOptions& options,
                         Workers& workers, Label* labels) = 0;

    [[nodiscard]] virtual MemoryState state() const = 0;
    /// What the network would store, if it got the means now.
    [[nodiscard]] virtual AnyPrototypes prototypes() const = 0;
};

}  // namespace resonart
