// The categories that a screen could not rule out for one row.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "resonart/art/map_field.hpp"
#include "resonart/art/node.hpp"

namespace resonart {

/// Room for nodes that the lists of one block may draw on, beyond their own capacity.
class SpareRoom {
   public:
    void refill(std::size_t nodes) { left_ = static_cast<std::ptrdiff_t>(nodes); }

    bool take(std::size_t nodes) {
        const auto wanted = static_cast<std::ptrdiff_t>(nodes);
        return left_.load(std::memory_order_relaxed) >= wanted && left_.fetch_sub(wanted) >= wanted;
    }

   private:
    std::atomic<std::ptrdiff_t> left_{0};
};

/// Every category that passes `vigilance()` is listed, or ranks no higher than the floor. The
/// floor appears when the list overflows; from then on the screen ranks instead of listing.
/// It is the sink of a learning pass.
template <class Choice>
class Shortlist {
   public:
    using Candidate = Node<Choice>;
    static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max() / 8;

    /// Starts an empty list that keeps at least the best `capacity` categories from `first` on.
    void open(double vigilance, std::size_t capacity, const MapField& map_field = {},
              Category first = 0, SpareRoom* spare = nullptr) {
        if (nodes_.capacity() > 4 * capacity) {
            nodes_ = std::vector<Candidate>();  // Or every list would end as long as the longest.
        }
        nodes_.clear();
        // Without match tracking, a rejection has no effect on the rest of the search.
        map_field_ = map_field.epsilon == kNoMatchTracking ? map_field : MapField{};
        spare_ = spare;
        limit_ = 2 * capacity;
        floor_.reset();
        vigilance_ = vigilance;
        capacity_ = capacity;
        first_ = first;
        restart_ranking();
    }

    /// Drops what is listed, and from now on wants only `node` and what outranks it.
    void demand_at_least(const Candidate& node) {
        nodes_.clear();
        floor_ = node;
        ++floor_->category;  // The next in rank: the same choice, but younger.
        restart_ranking();
    }

    [[nodiscard]] double vigilance() const { return vigilance_; }
    [[nodiscard]] Category first() const { return first_; }
    /// A category whose choice is below the bar is of no interest.
    [[nodiscard]] double bar() const {
        return floor_ ? static_cast<double>(floor_->choice) : -kInfinity;
    }
    [[nodiscard]] bool is_complete() const { return !floor_ && vigilance_ < kInfinity; }
    [[nodiscard]] const std::vector<Candidate>& nodes() const { return nodes_; }

    [[nodiscard]] bool is_wanted(const Candidate& node) const {
        return node.match >= vigilance_ && (!floor_ || outranks(node, *floor_)) &&
               map_field_.accepts(node.category);
    }

    /// Returns whether the bar rose.
    bool offer(const Candidate& node) {
        if (!is_wanted(node)) {
            return false;
        }
        nodes_.push_back(node);
        restart_ranking();
        if (nodes_.size() < limit_ || grows()) {
            return false;
        }
        limit_ = 2 * capacity_;
        const auto best_evicted = nodes_.begin() + static_cast<std::ptrdiff_t>(capacity_);
        std::nth_element(nodes_.begin(), best_evicted, nodes_.end(),
                         [](const Candidate& a, const Candidate& b) { return outranks(a, b); });
        floor_ = *best_evicted;
        nodes_.erase(best_evicted, nodes_.end());
        return true;
    }

    /// Takes news of a category that was born or moved after the screen.
    void amend(const Candidate& node, bool may_be_listed = true) {
        if (!is_wanted(node)) {
            return;
        }
        restart_ranking();
        for (std::size_t place = 0; may_be_listed && place < nodes_.size(); ++place) {
            if (nodes_[place].category == node.category) {
                nodes_[place] = node;
                return;
            }
        }
        nodes_.push_back(node);
        // Evicting would set the floor from values that may be stale, so the list gives up:
        // it vouches for no vigilance, and the search scans the row again.
        if (nodes_.size() > 2 * limit_ && !grows()) {
            open(kInfinity, capacity_);
        }
    }

    /// Activates again each node for which `is_stale` holds.
    template <class IsStale, class Activate>
    void refresh(const IsStale& is_stale, const Activate& activate) {
        for (Candidate& node : nodes_) {
            if (is_stale(node)) {
                node = activate(node.category);
                restart_ranking();
            }
        }
    }

    /// The passing node with the highest choice, made exact. Null if the list has none, or none
    /// above the floor. Only nodes whose bound reaches the top are ever activated.
    template <class Activate>
    const Candidate* best(const Activate& activate) {
        if (rounds_ == 0) {
            const auto may_pass = [&](const Candidate& node) { return node.match >= vigilance_; };
            live_ = static_cast<std::size_t>(
                std::partition(nodes_.begin(), nodes_.end(), may_pass) - nodes_.begin());
            bring_best_to_front();
        }
        while (live_ > 0 && (!floor_ || outranks(nodes_.front(), *floor_))) {
            const Candidate& front = nodes_.front();
            if (!front.exact) {
                Candidate activated = activate(front.category);
                activated.taken_after = front.taken_after;
                take_out_best();
                nodes_[live_++] = activated;
                if (is_heap()) {
                    std::push_heap(nodes_.begin(), live_end(), RanksLower{});
                }
                bring_best_to_front();
            } else if (front.match >= vigilance_) {
                return &front;
            } else {
                set_best_aside();
            }
        }
        return nullptr;
    }

    /// Takes the best node out of the running. It stays among `nodes()`.
    void set_best_aside() {
        take_out_best();
        bring_best_to_front();
    }

   private:
    /// Most searches end at once, so a heap is built only for one that goes on.
    static constexpr std::uint32_t kRoundsWithoutHeap = 8;

    struct RanksLower {
        bool operator()(const Candidate& a, const Candidate& b) const { return outranks(b, a); }
    };

    auto live_end() { return nodes_.begin() + static_cast<std::ptrdiff_t>(live_); }
    [[nodiscard]] bool is_heap() const { return rounds_ > kRoundsWithoutHeap; }
    void restart_ranking() { rounds_ = 0; }

    /// Only a complete list is worth the room.
    bool grows() {
        if (floor_ || spare_ == nullptr || !spare_->take(limit_)) {
            return false;
        }
        limit_ *= 2;
        return true;
    }

    void take_out_best() {
        if (is_heap()) {
            std::pop_heap(nodes_.begin(), live_end(), RanksLower{});
        } else {
            std::swap(nodes_.front(), nodes_[live_ - 1]);
        }
        --live_;
    }

    void bring_best_to_front() {
        if (is_heap()) {
            return;
        }
        if (++rounds_ > kRoundsWithoutHeap) {
            std::make_heap(nodes_.begin(), live_end(), RanksLower{});
        } else if (live_ > 1) {
            std::iter_swap(nodes_.begin(),
                           std::max_element(nodes_.begin(), live_end(), RanksLower{}));
        }
    }

    std::vector<Candidate> nodes_;
    std::size_t live_ = 0;
    std::size_t capacity_ = 0;
    std::size_t limit_ = 0;
    SpareRoom* spare_ = nullptr;
    double vigilance_ = 0.0;
    Category first_ = 0;
    std::uint32_t rounds_ = 0;
    std::optional<Candidate> floor_;
    MapField map_field_;
};

}  // namespace resonart
