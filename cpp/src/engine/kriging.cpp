#include "resonart/kriging.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace resonart {
namespace {

/// A class of fewer rows is too small to be called noise, and is trusted more.
constexpr double kFewClassRows = 32;

/// What the categories say of the outputs.
class Outputs {
   public:
    Outputs(const CategoryTable& table, std::size_t count)
        : table_(table), overall_(count), trust_(count, 1.0) {
        if (!table.targets.empty() && table.targets.size() != count) {
            throw std::invalid_argument("the network has another number of targets");
        }
        double rows = 0;
        for (Category category = 0; category < table.size(); ++category) {
            const auto size = static_cast<double>(table.records[category].size);
            add(category, size, overall_.data());
            rows += size;
        }
        for (const std::vector<double>& means : table.targets) {
            const auto [low, high] = std::minmax_element(means.begin(), means.end());
            ranges_.emplace_back(means.empty() ? std::pair(0.0, 0.0) : std::pair(*low, *high));
        }
        for (std::size_t output = 0; output < count; ++output) {
            const double share = std::min(overall_[output] / kFewClassRows, 1.0);
            trust_[output] = share * share;
            overall_[output] /= std::max(rows, 1.0);
        }
    }

    [[nodiscard]] const std::vector<double>& overall() const { return overall_; }

    void add(Category category, double weight, double* answer) const {
        for (std::size_t target = 0; target < table_.targets.size(); ++target) {
            answer[target] += weight * table_.targets[target][category];
        }
        if (has_class(category)) {
            answer[table_.records[category].class_index] += weight;
        }
    }

    /// Weights may be negative, and a price must not be.
    void hold_within_ranges(double* answer) const {
        for (std::size_t target = 0; target < ranges_.size(); ++target) {
            answer[target] =
                std::clamp(answer[target], ranges_[target].first, ranges_[target].second);
        }
    }

    /// That of the category's mean, where one row has a noise of 1.
    [[nodiscard]] double noise(Category category) const {
        const CategoryRecord& record = table_.records[category];
        return (has_class(category) ? trust_[record.class_index] : 1.0) /
               static_cast<double>(std::max<std::int64_t>(record.size, 1));
    }

   private:
    /// Another thread may have taught a class since the caller counted them.
    [[nodiscard]] bool has_class(Category category) const {
        return table_.targets.empty() &&
               static_cast<std::size_t>(table_.records[category].class_index) < overall_.size();
    }

    const CategoryTable& table_;
    std::vector<double> overall_;
    std::vector<double> trust_;
    std::vector<std::pair<double, double>> ranges_;
};

}  // namespace

void average(AnyNetwork& means, const Rows& rows, const Label* labels, const double* targets,
             const Workers& workers) {
    means.check(rows, workers);
    means.average(rows, labels, targets);
}

void krige(const AnyNetwork& means, const Rows& rows, const Kriging& kriging, Workers& workers,
           double* answers, double* matches) {
    means.check(rows, workers);
    const Outputs outputs(means.categories(), kriging.outputs);
    const std::vector<double>& overall = outputs.overall();
    const std::size_t noises = kriging.noises.size();
    for (std::size_t answer = 0; answer < rows.count() * noises; ++answer) {
        std::copy(overall.begin(), overall.end(), answers + (answer * kriging.outputs));
    }
    std::fill_n(matches, rows.count(), std::numeric_limits<double>::quiet_NaN());
    const AnyNetwork::Facts facts = means.facts();
    // Tanimoto's similarity falls to 0, and the answer then to the mean of all rows. A distance has
    // no such end, so it counts beside the furthest neighbour's, and the weights sum to 1.
    const bool is_local = facts.domain != Domain::kBinary;
    const auto take = [&](std::size_t row, const std::vector<Node<double>>& best) {
        matches[row] = best.empty() ? 0.0 : best[0].match;
        if (best.empty()) {
            return;
        }
        Neighbourhood near{best.size(), is_local, {}, {}};
        means.measure_gaps(best, near);
        for (std::size_t rank = 0; rank < best.size(); ++rank) {
            near.noises[rank] = outputs.noise(best[rank].category);
        }
        facts.kernels.gaps_to_covariances(near);
        for (std::size_t noise = 0; noise < noises; ++noise) {
            double weights[kNeighbours];  // NOLINT(*-c-arrays)
            facts.kernels.kriging_weights(near, kriging.noises[noise], weights);
            double* answer = answers + (((row * noises) + noise) * kriging.outputs);
            double rest = is_local ? 0.0 : 1.0;
            for (std::size_t rank = 0; rank < best.size() && !is_local; ++rank) {
                rest -= weights[rank];
            }
            std::for_each(answer, answer + kriging.outputs, [&](double& mean) { mean *= rest; });
            for (std::size_t rank = 0; rank < best.size(); ++rank) {
                outputs.add(best[rank].category, weights[rank], answer);
            }
            outputs.hold_within_ranges(answer);
        }
    };
    means.query(rows, {true, -kInfinity, kNeighbours}, workers, take);
}

}  // namespace resonart
