// How many clusters the rows hold: the count whose settled partition scores highest.
#pragma once

#include <cstddef>
#include <vector>

#include "resonart/agglomeration/groups.hpp"
#include "resonart/data/ids.hpp"

namespace resonart {

/// Chance alone moves a silhouette by about this much.
inline constexpr double kChance = 0.03;

class CountScore {
   public:
    /// `costs` are WardTree's, and `copies` is the number of rows. `unsampled` distinct rows
    /// are in no group. `products` has those of each pair
    /// of the groups' centres, row by row, in its upper triangle.
    CountScore(const Groups& groups, std::vector<double> products, std::vector<double> costs,
               double copies, std::size_t unsampled, bool is_table);

    /// Half the square root of the distinct rows, up to a number that people can look through.
    static double usual_count(std::size_t distinct_rows, bool is_table);

    /// The counts that are worth trying, ascending, up to `most`.
    [[nodiscard]] std::vector<std::size_t> candidates(std::size_t most) const;

    /// Rousseeuw's (1987), by squared distances, of the groups in these clusters. Small clusters
    /// flatter it, so it fades as their count nears the rows'.
    [[nodiscard]] double silhouette(const std::vector<Category>& labels,
                                    std::size_t clusters) const;

    /// Each count's silhouette is averaged with its neighbours', unless it stands out from them,
    /// and loses a little for its distance from the usual count. Clusters that are plainly apart
    /// score 1.
    [[nodiscard]] std::vector<double> scores(const std::vector<std::size_t>& counts,
                                             const std::vector<double>& silhouettes) const;

   private:
    [[nodiscard]] double leap(std::size_t count) const;

    std::vector<double> weights_;
    /// For each pair of groups, the mean squared distance between their rows.
    std::vector<double> distances_;
    std::vector<double> costs_;
    double rows_;
    double usual_;
    bool is_table_;
};

}  // namespace resonart
