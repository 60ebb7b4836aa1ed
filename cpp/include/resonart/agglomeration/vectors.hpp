// Agglomeration over real vectors. A group is a centre and a count, and a merge costs the scatter
// that it adds (Ward 1963). A merge's height is its cost, negated.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"
#include "resonart/data/bounds.hpp"

namespace resonart {

/// Sums of rows. A cluster may have several, which add up exactly, in any order.
struct MemberSums {
    std::vector<Label> clusters;
    SparseTable sums;
};

class VectorLinkage : public Linkage {
   public:
    /// Of the rows as the network encodes them. Those with the label kNoCluster are left out.
    [[nodiscard]] virtual MemberSums sum_members(const Rows& rows, const Label* labels,
                                                 std::size_t clusters,
                                                 const Workers& workers) const = 0;
};

/// For ART2A's rows. `is_sparse` bears on speed alone.
std::unique_ptr<VectorLinkage> direction_linkage(std::size_t width, double noise_threshold,
                                                 bool is_sparse, std::size_t shard_size);

/// For ART2AE's rows.
std::unique_ptr<VectorLinkage> table_linkage(const Bounds& bounds, std::size_t shard_size);

}  // namespace resonart
