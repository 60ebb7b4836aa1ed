// What agglomeration needs to know of a kind of row: how to cut a level into shards, and how to
// merge within one. Every answer must follow from the groups' content alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "resonart/agglomeration/groups.hpp"
#include "resonart/data/rows.hpp"

namespace resonart {

struct Level {
    /// What a merge must reach, unless the linkage takes that from each shard.
    double height;
    /// Shards have about this many groups at most.
    std::size_t shard_size;
    std::uint64_t salt;
};

/// Levels that run within regions, which are cut as shards are.
struct Stage {
    Level regions;
    std::size_t first_level;
    std::size_t end_level;
};

/// One group's joining another. A group that never does names itself as its parent.
struct Merge {
    std::uint64_t key;
    /// The higher, the tighter the joint cluster.
    double height;
    std::uint32_t row;
    std::uint32_t parent;
};

using Merges = std::vector<Merge>;

/// A tree's nodes are groups too. A node's `row` is the place of its left child, with the right
/// one next, or 0 for a leaf. Its other fields are the linkage's.
template <class GoesRight>
std::uint32_t descend(const Groups& tree, const GoesRight& goes_right) {
    std::uint32_t place = 0;
    while (tree[place]->row != 0) {
        place = tree[place]->row + (goes_right(*tree[place]) ? 1 : 0);
    }
    return place;
}

class Linkage {
   public:
    Linkage() = default;
    Linkage(const Linkage&) = delete;
    Linkage& operator=(const Linkage&) = delete;
    virtual ~Linkage() = default;

    /// None after the last.
    [[nodiscard]] virtual std::optional<Level> level(std::size_t index) const = 0;

    /// The stage that begins at this level. None if so many groups, or at level 0 so many rows, go
    /// through all the remaining levels together.
    [[nodiscard]] virtual std::optional<Stage> stage(std::size_t /*level*/,
                                                     std::size_t /*groups*/) const {
        return std::nullopt;
    }

    virtual void check(const Rows& rows, const Workers& workers) const = 0;
    /// A group for each of these rows that is not blank. Row i is called `first_row` + i.
    [[nodiscard]] virtual Chunk encode(const Rows& rows, std::size_t begin, std::size_t end,
                                       std::size_t first_row) const = 0;

    /// One node that parts the sample, with 1 for its `row`. `draw` is for any choice.
    [[nodiscard]] virtual Chunk split(const Groups& sample, const Level& level,
                                      std::uint64_t draw) const = 0;
    [[nodiscard]] virtual std::uint32_t leaf(const Groups& tree, const Group& group,
                                             const Level& level) const = 0;

    /// One pass over a shard, which ascends by weight and key. Returns the groups that are left.
    virtual Chunk merge(const Groups& shard, const Level& level, Merges& merges) const = 0;

    /// The levels end once no more than this many groups are left.
    [[nodiscard]] virtual std::size_t last_groups() const { return 1; }
    /// Any merges among those, which ascend likewise. Each root is given as its own parent.
    virtual void conclude(const Groups& groups, const Workers& /*workers*/, Merges& merges) const {
        for (const Group* group : groups) {
            merges.push_back({group->key, 0.0, group->row, group->row});
        }
    }
};

/// For ART1's rows. The levels fall to 0, and `vigilance` is among them.
std::unique_ptr<Linkage> set_linkage(std::size_t width, double l, double vigilance,
                                     std::size_t shard_size);

}  // namespace resonart
