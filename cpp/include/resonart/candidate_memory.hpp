// Each row's candidates, kept from one pass of `fit` to the next.
//
// Where prototypes only shrink, a category that fails a row's vigilance fails it for good. A later
// pass then needs only the row's earlier candidates and the categories born since.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "resonart/node.hpp"
#include "resonart/table.hpp"

namespace resonart {

struct Recollection {
    /// All the categories before `first_unseen` that passed.
    const Category* candidates = nullptr;
    std::uint32_t count = 0;
    Category first_unseen = 0;
    /// The clock before the row's last search.
    std::int64_t searched_at = 0;
    /// That search met these candidates alone, so it ends the same way while they stay the same.
    bool explains_label = false;

    [[nodiscard]] const Category* begin() const { return candidates; }
    [[nodiscard]] const Category* end() const { return candidates + count; }
};

class CandidateMemory {
   public:
    /// Rows are stored in pages, which threads can write independently.
    static constexpr std::size_t kPageRows = 64;

    class Page {
       public:
        Page() = default;
        Page(Category first_unseen, std::int64_t searched_at)
            : first_unseen_(first_unseen), searched_at_(searched_at) {}

        void add_candidate(Category category) { candidates_.push_back(category); }

        /// Closes the next row. One that is not `complete`, or is over the budget, is forgotten.
        void end_row(bool complete, bool explains_label, std::size_t budget) {
            if (complete && candidates_.size() <= budget) {
                remembered_ |= std::uint64_t{1} << rows_;
                explained_ |= (explains_label ? std::uint64_t{1} : 0) << rows_;
            } else {
                candidates_.resize(starts_[rows_]);
            }
            starts_[++rows_] = static_cast<std::uint16_t>(candidates_.size());
        }

       private:
        friend class CandidateMemory;
        std::vector<Category> candidates_;
        std::array<std::uint16_t, kPageRows + 1> starts_{};
        std::uint16_t rows_ = 0;
        Category first_unseen_ = 0;
        std::int64_t searched_at_ = 0;
        std::uint64_t remembered_ = 0;
        std::uint64_t explained_ = 0;
    };

    /// The memory takes at most half of what the rows do, unless they are very narrow.
    CandidateMemory(std::size_t rows, std::size_t row_bytes)
        : pages_(divide_up(rows, kPageRows)),
          page_budget_(kPageRows *
                       std::clamp<std::size_t>(row_bytes / (2 * sizeof(Category)), 4, 64)) {}

    [[nodiscard]] std::size_t page_budget() const { return page_budget_; }

    [[nodiscard]] Recollection recall(std::size_t row) const {
        const Page& page = pages_[row / kPageRows];
        const std::size_t place = row % kPageRows;
        if (((page.remembered_ >> place) & 1U) == 0) {
            return {};
        }
        return {page.candidates_.data() + page.starts_[place],
                static_cast<std::uint32_t>(page.starts_[place + 1] - page.starts_[place]),
                page.first_unseen_, page.searched_at_, ((page.explained_ >> place) & 1U) != 0};
    }

    void store(std::size_t first_row, Page page) {
        page.candidates_.shrink_to_fit();
        pages_[first_row / kPageRows] = std::move(page);
    }

    void forget() { pages_.assign(pages_.size(), Page()); }

   private:
    std::vector<Page> pages_;
    std::size_t page_budget_;
};

}  // namespace resonart
