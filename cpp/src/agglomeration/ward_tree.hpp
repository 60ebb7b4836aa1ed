// The merges among some groups of vectors, from the cheapest.
#pragma once

#include <cstddef>
#include <tuple>
#include <vector>

#include "resonart/agglomeration/linkage.hpp"

namespace resonart {

inline bool is_cheaper(const Merge& left, const Merge& right) {
    return std::tie(left.height, left.key) > std::tie(right.height, right.key);
}

class WardTree {
   public:
    /// Their rows must differ.
    WardTree(const Linkage& linkage, Groups groups, Workers& workers);

    /// Rows and parents are places among the groups. A height is the cost, negated.
    [[nodiscard]] const Merges& merges() const { return merges_; }
    [[nodiscard]] std::uint32_t root() const { return root_; }

    /// Leaves out the small clusters that lie far from the others, at about this count. They would
    /// use up the count, and make any two clusters look well apart.
    void set_outliers_aside(std::size_t clusters);
    [[nodiscard]] Groups inliers() const;

    /// For each inlier, in order of first appearance. There are fewer clusters than asked for only
    /// if equal groups would have to be parted.
    [[nodiscard]] std::vector<Category> labels(std::size_t clusters) const;

    /// The costs of the merges among inliers that leave one cluster, two, and so on. Those of
    /// groups that are equal but for rounding are left out.
    [[nodiscard]] std::vector<double> costs() const;

   private:
    Groups groups_;
    Merges merges_;
    std::uint32_t root_ = 0;
    std::vector<bool> is_outlier_;
};

}  // namespace resonart
