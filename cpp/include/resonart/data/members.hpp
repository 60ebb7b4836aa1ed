// A cluster's members, and what binary ones say of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/data/ids.hpp"
#include "resonart/data/rows.hpp"

namespace resonart {

/// Each cluster's rows, in ascending order.
struct Membership {
    Membership(const Label* labels, std::size_t count, std::size_t clusters);

    std::vector<std::size_t> starts;
    std::vector<std::size_t> rows;
};

/// Lists binary rows' features, by the quickest way for their width.
class FeatureReader {
   public:
    FeatureReader(const Rows& rows, const Kernels& kernels);
    void append(std::size_t row, std::vector<Feature>& features);

   private:
    const Rows& rows_;
    const Kernels& kernels_;
    /// 0 for rows that are better not packed.
    std::size_t words_;
    std::vector<std::uint16_t> listed_;
    AlignedVector<Word> padded_;
    SparseVector ones_;
};

/// One entry for each cluster.
struct MemberSummaries {
    /// The row with the highest Tanimoto similarity to the other members, taken as the sum of the
    /// overlaps over the sum of the unions. Ties go to the first row. An empty cluster gets -1.
    std::vector<std::int64_t> central;
    /// If they are asked for: the features that all members share, and the largest one's size.
    SparseTable templates;
    std::vector<double> largest;
    std::vector<std::int64_t> sizes;
    std::vector<std::int64_t> last_rows;
};

/// Column sums give all of it, so the time is linear. The rows must have been checked.
MemberSummaries summarise_members(const Rows& rows, const Label* labels, std::size_t clusters,
                                  bool with_templates, const Workers& workers);

}  // namespace resonart
