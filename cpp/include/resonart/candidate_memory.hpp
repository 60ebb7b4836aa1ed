// Each row's candidates, kept from one pass to the next.
//
// Where prototypes only shrink, a category that fails a row's vigilance fails it for good. A later
// pass then needs only the row's earlier candidates and the categories born since.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "resonart/memory.hpp"
#include "resonart/node.hpp"

namespace resonart {

struct Recollection {
    /// Among these are all the categories before `first_unseen` that pass.
    Category* candidates = nullptr;
    std::uint32_t count = 0;
    Category first_unseen = 0;
    /// The clock just after the row's last search, or kNeverSearched.
    std::int64_t searched_at = kNeverSearched;
    /// The candidates were too many to keep, so every category counts as unseen.
    bool was_crowded = false;

    static constexpr std::int64_t kNeverSearched = -1;

    [[nodiscard]] const Category* begin() const { return candidates; }
    [[nodiscard]] const Category* end() const { return candidates + count; }

    template <class Fails>
    void forget_if(const Fails& fails) {
        count = static_cast<std::uint32_t>(std::remove_if(candidates, candidates + count, fails) -
                                           candidates);
    }
};

class CandidateMemory {
   public:
    /// Rows are stored in pages, which threads can write independently.
    static constexpr std::size_t kPageRows = 64;

    class Page {
       public:
        Page() = default;
        /// `searched_at` is that of the page's first row.
        Page(Category first_unseen, std::int64_t searched_at)
            : first_unseen_(first_unseen), searched_at_(searched_at) {}

        void reserve(std::size_t candidates) { candidates_.reserve(candidates); }
        void add_candidate(Category category) { candidates_.push_back(category); }
        void add_candidates(const Category* begin, const Category* end) {
            candidates_.insert(candidates_.end(), begin, end);
        }

        /// Closes the next row. One whose candidates are not `complete` is forgotten.
        void end_row(bool complete, std::optional<Category> to_front = std::nullopt) {
            const auto row = candidates_.begin() + starts_[rows_];
            if (const auto found =
                    to_front ? std::find(row, candidates_.end(), *to_front) : candidates_.end();
                found != candidates_.end()) {
                std::iter_swap(row, found);
            }
            if (complete && candidates_.size() <= UINT16_MAX) {
                remembered_ |= std::uint64_t{1} << rows_;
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
        std::int64_t searched_at_ = Recollection::kNeverSearched;
        std::uint64_t remembered_ = 0;
    };

    /// The memory takes at most half of what the rows do, unless they are very narrow.
    CandidateMemory(std::size_t rows, std::size_t row_bytes)
        : pages_(divide_up(rows, kPageRows)),
          budget_(rows * std::clamp<std::size_t>(row_bytes / (2 * sizeof(Category)), 4, 64)) {}

    /// The view lasts until the row's page is stored again.
    [[nodiscard]] Recollection recall(std::size_t row) {
        Page& page = pages_[row / kPageRows];
        const std::size_t place = row % kPageRows;
        const bool was_searched = page.searched_at_ != Recollection::kNeverSearched;
        const std::int64_t searched_at =
            page.searched_at_ + (was_searched ? static_cast<std::int64_t>(place) : 0);
        if (((page.remembered_ >> place) & 1U) == 0) {
            return {nullptr, 0, 0, searched_at, true};
        }
        return {page.candidates_.data() + page.starts_[place],
                static_cast<std::uint32_t>(page.starts_[place + 1] - page.starts_[place]),
                page.first_unseen_, searched_at};
    }

    /// A page that is over the budget loses its candidates.
    void store(std::size_t first_row, Page page) {
        Page& stored = pages_[first_row / kPageRows];
        used_ -= stored.candidates_.size();
        if (4 * page.candidates_.capacity() > 5 * page.candidates_.size()) {
            page.candidates_.shrink_to_fit();
        }
        const bool fits = used_ + page.candidates_.size() <= budget_;
        stored = fits ? std::move(page) : Page(0, page.searched_at_);
        used_ += stored.candidates_.size();
    }

    void forget() {
        std::generate(pages_.begin(), pages_.end(), [] { return Page(); });
        used_ = 0;
    }

   private:
    std::vector<Page> pages_;
    std::size_t budget_;
    std::atomic<std::size_t> used_{0};
};

}  // namespace resonart
