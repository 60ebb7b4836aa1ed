// The categories that a screen could not rule out for one row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "resonart/node.hpp"

namespace resonart {

/// Every category that passes `vigilance()` is listed, or ranks no higher than the floor. The
/// floor appears when the list overflows; from then on the screen ranks instead of listing.
///
/// A shortlist is a *sink*: what a screen asks for `vigilance()`, `bar()` and `first()`, and
/// hands nodes to through `offer()`.
template <class Choice>
class Shortlist {
   public:
    using Candidate = Node<Choice>;
    static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max() / 4;

    /// Starts an empty list that keeps at least the best `capacity` categories from `first` on.
    void open(double vigilance, std::size_t capacity, Category first = 0) {
        nodes_.clear();
        floor_.reset();
        vigilance_ = vigilance;
        capacity_ = capacity;
        first_ = first;
        is_heap_ = false;
    }

    [[nodiscard]] double vigilance() const { return vigilance_; }
    [[nodiscard]] Category first() const { return first_; }
    /// A category whose choice is below the bar is of no interest.
    [[nodiscard]] double bar() const {
        return floor_ ? static_cast<double>(floor_->choice) : -kInfinity;
    }
    [[nodiscard]] bool is_complete() const { return !floor_ && vigilance_ < kInfinity; }
    [[nodiscard]] const std::vector<Candidate>& nodes() const { return nodes_; }

    /// Returns whether the bar rose.
    bool offer(const Candidate& node) {
        if (!is_wanted(node)) {
            return false;
        }
        nodes_.push_back(node);
        is_heap_ = false;
        if (nodes_.size() < 2 * capacity_) {
            return false;
        }
        const auto best_evicted = nodes_.begin() + static_cast<std::ptrdiff_t>(capacity_);
        std::nth_element(nodes_.begin(), best_evicted, nodes_.end(),
                         [](const Candidate& a, const Candidate& b) { return outranks(a, b); });
        floor_ = *best_evicted;
        nodes_.erase(best_evicted, nodes_.end());
        return true;
    }

    /// Takes news of a category that was born or moved after the screen.
    void amend(const Candidate& node) {
        if (!is_wanted(node)) {
            return;
        }
        is_heap_ = false;
        for (Candidate& listed : nodes_) {
            if (listed.category == node.category) {
                listed = node;
                return;
            }
        }
        nodes_.push_back(node);
        // Evicting would set the floor from values that may be stale, so the list gives up:
        // it vouches for no vigilance, and the search scans the row again.
        if (nodes_.size() > 4 * capacity_) {
            open(kInfinity, capacity_);
        }
    }

    /// Activates again each node for which `is_stale` holds.
    template <class IsStale, class Activate>
    void refresh(const IsStale& is_stale, const Activate& activate) {
        for (Candidate& node : nodes_) {
            if (is_stale(node)) {
                node = activate(node.category);
                is_heap_ = false;
            }
        }
    }

    /// The passing node with the highest choice, made exact. Null if the list has none, or none
    /// above the floor. Only nodes whose bound reaches the top are ever activated.
    template <class Activate>
    const Candidate* best(const Activate& activate) {
        if (!is_heap_) {
            std::make_heap(nodes_.begin(), nodes_.end(), RanksLower{});
            live_ = nodes_.size();
            is_heap_ = true;
        }
        while (live_ > 0 && (!floor_ || outranks(nodes_.front(), *floor_))) {
            if (nodes_.front().exact && nodes_.front().match >= vigilance_) {
                return &nodes_.front();
            }
            set_best_aside();
            Candidate& node = nodes_[live_];
            if (!node.exact) {
                const auto taken_after = node.taken_after;
                node = activate(node.category);
                node.taken_after = taken_after;
                std::push_heap(nodes_.begin(), heap_end(++live_), RanksLower{});
            }
        }
        return nullptr;
    }

    /// Takes the best node out of the running. It stays among `nodes()`.
    void set_best_aside() { std::pop_heap(nodes_.begin(), heap_end(live_--), RanksLower{}); }

   private:
    struct RanksLower {
        bool operator()(const Candidate& a, const Candidate& b) const { return outranks(b, a); }
    };

    auto heap_end(std::size_t size) { return nodes_.begin() + static_cast<std::ptrdiff_t>(size); }

    [[nodiscard]] bool is_wanted(const Candidate& node) const {
        return node.match >= vigilance_ && (!floor_ || outranks(node, *floor_));
    }

    std::vector<Candidate> nodes_;
    std::size_t live_ = 0;
    std::size_t capacity_ = 0;
    double vigilance_ = 0.0;
    Category first_ = 0;
    bool is_heap_ = false;
    std::optional<Candidate> floor_;
};

}  // namespace resonart
