// A set of categories, small enough to stay in the first-level cache, and quick to empty.
#pragma once

#include <vector>

#include "resonart/data/ids.hpp"

namespace resonart {

class CategorySet {
   public:
    /// Counts each insertion.
    [[nodiscard]] std::size_t size() const { return members_.size(); }

    [[nodiscard]] bool contains(Category category) const {
        return category < is_member_.size() && is_member_[category];
    }

    void insert(Category category) {
        if (category >= is_member_.size()) {
            is_member_.resize(2 * (std::size_t{category} + 1));
        }
        members_.push_back(category);
        is_member_[category] = true;
    }

    void clear() {
        for (const Category category : members_) {
            is_member_[category] = false;
        }
        members_.clear();
    }

   private:
    std::vector<bool> is_member_;
    std::vector<Category> members_;
};

}  // namespace resonart
