// For each feature, the sparse prototypes that hold it, and with what weight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "resonart/data/ids.hpp"
#include "resonart/data/table.hpp"

namespace resonart {

class InvertedIndex {
   public:
    struct Posting {
        Category category;
        /// Times the category's scale, the prototype's value. 0 if the feature has left it.
        float weight;
    };

    [[nodiscard]] std::size_t size() const { return categories_.size(); }
    [[nodiscard]] double scale(Category category) const { return categories_[category].scale; }
    /// Those of the categories from `first` on, in ascending order.
    [[nodiscard]] std::pair<const Posting*, const Posting*> postings(Feature feature,
                                                                     Category first) const;

    /// Claims the memory for a category's learning of `input`, so that `update` cannot throw.
    /// Learning must multiply the values of all other features by one factor. That goes into the
    /// scale, so an update costs by the input, however long the prototype has grown.
    void reserve(const SparseVector& input, const SparseTable& prototypes, Category category);
    void update(const SparseVector& prototype, Category category);

   private:
    struct List {
        std::vector<Posting> postings;
        std::uint32_t dead = 0;
    };

    struct Posted {
        std::vector<Feature> features;
        double scale = 1.0;
        std::uint32_t rescalings = 0;
    };

    /// A feature outside the expected input, and its value before learning.
    struct Witness {
        Category category;
        Feature feature;
        double value;
    };

    bool rescale(const SparseVector& prototype, Category category);
    void repost(const SparseVector& prototype, Category category);
    /// Returns whether the category was not posted there yet.
    bool post(Feature feature, Category category, double weight);
    void withdraw(Feature feature, Category category);

    std::unordered_map<Feature, List> lists_;
    std::vector<Posted> categories_;
    std::vector<Feature> expected_;
    std::vector<Feature> newborn_features_;
    /// Lists that `expect` made. Learning need not fill them.
    std::vector<Feature> opened_;
    std::optional<Witness> witness_;
};

}  // namespace resonart
