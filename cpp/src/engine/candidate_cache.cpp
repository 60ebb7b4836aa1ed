#include "resonart/engine/candidate_cache.hpp"

#include <utility>

namespace resonart {

CandidateCache::CandidateCache(std::size_t rows, std::size_t row_bytes)
    : page_shift_(static_cast<std::size_t>(__builtin_ctzll(tuned_block_rows(64) | 64U))),
      pages_(divide_up(rows, page_rows())),
      budget_(rows * std::clamp<std::size_t>(row_bytes / (2 * sizeof(Category)), 4, 64)) {}

CachedRow CandidateCache::recall(std::size_t row, const Label& label) {
    Page& page = pages_[row >> page_shift_];
    const std::size_t place = row & (page_rows() - 1);
    CachedRow cached;
    if (page.searched_at > 0) {
        cached.searched_at_ = page.searched_at + static_cast<std::int64_t>(place);
        cached.winner_ = static_cast<Category>(label);
    }
    if (((page.kept >> place) & 1U) != 0) {
        cached.begin_ = page.candidates.data() + page.starts[place];
        cached.end_ = page.candidates.data() + page.starts[place + 1];
        cached.first_unseen_ = page.first_unseen;
    }
    return cached;
}

void CandidateCache::Page::end_row(std::size_t place, bool is_complete) {
    if (is_complete && candidates.size() <= UINT16_MAX) {
        kept |= std::uint64_t{1} << place;
    } else {
        candidates.resize(starts[place]);
    }
    starts[place + 1] = static_cast<std::uint16_t>(candidates.size());
}

/// A page that is over the budget loses its candidates.
void CandidateCache::store(std::size_t first_row, Page page) {
    Page& stored = pages_[first_row >> page_shift_];
    used_ -= stored.candidates.size();
    if (4 * page.candidates.capacity() > 5 * page.candidates.size()) {
        page.candidates.shrink_to_fit();
    }
    const bool fits = used_ + page.candidates.size() <= budget_;
    stored = fits ? std::move(page) : Page{0, page.searched_at};
    used_ += stored.candidates.size();
}

}  // namespace resonart
