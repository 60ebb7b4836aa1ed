#include "resonart/agglomeration/levels.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace resonart {
namespace {

/// A leaf holds at most this many sampled groups, and a split is chosen on at most that many.
constexpr std::size_t kSampledInShard = 64;
constexpr std::size_t kSampledInSplit = 512;

std::size_t leaf_capacity(const Level& level) {
    return std::min(kSampledInShard, level.shard_size);
}

std::uint64_t draw_of(const Group& group, const Level& level) {
    return mix(group.key ^ level.salt);
}

/// Copies of a row count once.
void order_by_draw(Groups& groups, const Level& level) {
    std::sort(groups.begin(), groups.end(), [&](const Group* a, const Group* b) {
        return draw_of(*a, level) < draw_of(*b, level);
    });
    const auto share_a_key = [](const Group* a, const Group* b) { return a->key == b->key; };
    groups.erase(std::unique(groups.begin(), groups.end(), share_a_key), groups.end());
}

/// Each shard's groups, as the threads found them.
class Shards {
   public:
    Shards(const Linkage& linkage, const Chunks& chunks, ChunkView tree, const Level& level,
           const Workers& workers) {
        const Groups nodes = tree.groups();
        const std::size_t grain = divide_up(chunks.size() + 1, 8 * workers.threads());
        found_.resize(divide_up(chunks.size(), grain));
        workers.for_ranges(chunks.size(), grain, [&](std::size_t from, std::size_t to) {
            std::vector<Groups>& by_leaf = found_[from / grain];
            by_leaf.resize(nodes.size());
            for (std::size_t chunk = from; chunk < to; ++chunk) {
                stop_if_cancelled();
                chunks[chunk].for_each([&](const Group& group) {
                    by_leaf[linkage.leaf(nodes, group, level)].push_back(&group);
                });
            }
        });
        for (std::uint32_t place = 0; place < nodes.size(); ++place) {
            if (nodes[place]->row == 0) {
                leaves.push_back(place);
            }
        }
    }

    [[nodiscard]] std::size_t size(std::uint32_t leaf) const {
        std::size_t count = 0;
        for (const auto& by_leaf : found_) {
            count += by_leaf[leaf].size();
        }
        return count;
    }

    Groups take(std::uint32_t leaf) {
        Groups shard;
        shard.reserve(size(leaf));
        for (auto& by_leaf : found_) {
            const Groups part = std::move(by_leaf[leaf]);
            shard.insert(shard.end(), part.begin(), part.end());
        }
        return shard;
    }

    std::vector<std::uint32_t> leaves;

   private:
    std::vector<std::vector<Groups>> found_;
};

/// Keys are evenly spread, so a counting sort on their top bits leaves little to compare.
void order_by_weight_and_key(Groups& shard) {
    struct Entry {
        std::uint64_t key;
        std::uint32_t weight;
        std::uint32_t place;
    };
    constexpr std::size_t kAhead = 16;
    constexpr std::uint32_t kHeaviest = 1023;
    std::vector<Entry> entries(shard.size());
    std::array<std::uint32_t, kHeaviest + 2> firsts{};
    for (std::uint32_t place = 0; place < shard.size(); ++place) {
        __builtin_prefetch(shard[std::min(place + kAhead, shard.size() - 1)]);
        entries[place] = {shard[place]->key, shard[place]->weight, place};
        ++firsts[std::min(entries[place].weight, kHeaviest) + 1];
    }
    std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
    // A weight has as many buckets as groups.
    const auto bucket = [&](const Entry& entry) {
        const std::uint32_t weight = std::min(entry.weight, kHeaviest);
        const std::uint64_t buckets = weight < kHeaviest ? firsts[weight + 1] - firsts[weight] : 0;
        return firsts[weight] + (((entry.key >> 32U) * buckets) >> 32U);
    };
    std::vector<std::uint32_t> ends(shard.size() + 1);
    for (const Entry& entry : entries) {
        ++ends[bucket(entry) + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<Entry> sorted(shard.size());
    for (const Entry& entry : entries) {
        sorted[ends[bucket(entry)]++] = entry;
    }
    const auto precedes = [&](const Entry& a, const Entry& b) {
        return a.key == b.key && a.weight == b.weight
                   ? shard[a.place]->row < shard[b.place]->row
                   : std::pair(a.weight, a.key) < std::pair(b.weight, b.key);
    };
    for (std::size_t index = 0, begin = 0; index < shard.size(); begin = ends[index++]) {
        if (ends[index] > begin + 1) {
            std::sort(sorted.data() + begin, sorted.data() + ends[index], precedes);
        }
    }
    const Groups unsorted = shard;
    std::transform(sorted.begin(), sorted.end(), shard.begin(),
                   [&](const Entry& entry) { return unsorted[entry.place]; });
}

std::vector<Chunk> merge_shards(const Linkage& linkage, const Chunks& chunks, ChunkView tree,
                                const Level& level, Workers& workers, const TakeMerges& take,
                                std::size_t rows) {
    Shards shards(linkage, chunks, tree, level, workers);
    std::vector<std::pair<std::size_t, std::uint32_t>> by_size;
    std::size_t groups = 0;
    for (const std::uint32_t leaf : shards.leaves) {
        groups += by_size.emplace_back(shards.size(leaf), leaf).first;
    }
    std::sort(by_size.rbegin(), by_size.rend());  // So that the threads end together.
    std::vector<Chunk> merged(by_size.size());
    const std::size_t rows_at_end = workers.rows_done() + rows;
    workers.for_each(by_size.size(), 1, [&](std::size_t index) {
        if (Groups shard = shards.take(by_size[index].second); !shard.empty()) {
            order_by_weight_and_key(shard);
            Merges merges;
            merged[index] = linkage.merge(shard, level, merges);
            take(merges);
            workers.count_rows(shard.size() * rows / groups);
        }
    });
    workers.count_rows(rows_at_end - workers.rows_done());
    return merged;
}

}  // namespace

std::vector<Chunk> encode_groups(const Linkage& linkage, const Rows& rows, std::size_t first_row,
                                 const Workers& workers) {
    check_row_count(first_row + rows.count());
    linkage.check(rows, workers);
    std::vector<Chunk> chunks(divide_up(rows.count(), kEncodedAtOnce));
    workers.for_ranges(rows.count(), kEncodedAtOnce, [&](std::size_t from, std::size_t to) {
        chunks[from / kEncodedAtOnce] = linkage.encode(rows, from, to, first_row);
    });
    return chunks;
}

Chunk sample_groups(const Chunks& chunks, const Level& level, const Workers& workers) {
    std::vector<Groups> picked(chunks.size());
    const std::uint64_t below = (std::uint64_t{leaf_capacity(level)} << 32U) / level.shard_size;
    workers.for_each(chunks.size(), 1, [&](std::size_t chunk) {
        chunks[chunk].for_each([&](const Group& group) {
            if (draw_of(group, level) >> 32U < below) {
                picked[chunk].push_back(&group);
            }
        });
        order_by_draw(picked[chunk], level);
    });
    Chunk sample;
    for (const Groups& some : picked) {
        std::for_each(some.begin(), some.end(), [&](const Group* group) { sample.append(*group); });
    }
    return sample;
}

Chunk grow_tree(const Linkage& linkage, const Chunks& samples, const Level& level,
                const Workers& workers) {
    std::vector<Groups> members;
    return grow_forest(linkage, {groups_in(samples)}, level, workers, members);
}

Chunk grow_forest(const Linkage& linkage, std::vector<Groups> sets, const Level& level,
                  const Workers& workers, std::vector<Groups>& members) {
    struct Branch {
        Groups members;
        std::uint64_t draw;
        Chunk split{};
        std::array<Groups, 2> sides{};
    };
    static constexpr Group kLeaf{};
    std::vector<Branch> branches;
    for (Groups& set : sets) {
        order_by_draw(set, level);
        branches.push_back({std::move(set), level.salt});
    }
    Chunk tree;
    members.clear();
    for (auto places = static_cast<std::uint32_t>(sets.size()); !branches.empty();) {
        workers.for_each(branches.size(), 1, [&](std::size_t index) {
            auto& [groups, draw, split, sides] = branches[index];
            if (groups.size() > leaf_capacity(level)) {
                const Group** first = groups.data();
                split = linkage.split({first, first + std::min(groups.size(), kSampledInSplit)},
                                      level, draw);
                const Groups stump{ChunkView(split).groups()[0], &kLeaf, &kLeaf};
                for (const Group* member : groups) {
                    sides[linkage.leaf(stump, *member, level) - 1].push_back(member);
                }
            }
        });
        for (Branch& branch : std::exchange(branches, {})) {
            members.emplace_back();
            if (branch.sides[0].empty() || branch.sides[1].empty()) {
                members.back() = std::move(branch.members);
                tree.append(kLeaf);
                continue;
            }
            const Group& split = *ChunkView(branch.split).groups()[0];
            Group node = split;
            node.row = std::exchange(places, places + 2);
            std::copy_n(split.payload<Word>(), split.words, tree.append<Word>(node));
            branches.push_back({std::move(branch.sides[0]), mix(branch.draw)});
            branches.push_back({std::move(branch.sides[1]), mix(branch.draw + 1)});
        }
    }
    return tree;
}

HeldGroups run_levels(const Linkage& linkage, HeldGroups groups, std::size_t first, std::size_t end,
                      Workers& workers, const TakeMerges& take, std::size_t rows) {
    // It stops early, so that a level with many groups does not pay for counting them.
    const auto are_few = [&] {
        std::size_t count = 0;
        return std::all_of(groups.views().begin(), groups.views().end(), [&](ChunkView chunk) {
            count += chunk.count();
            return count <= linkage.last_groups();
        });
    };
    for (std::size_t index = first; index < end && linkage.level(index) && !are_few(); ++index) {
        const Level level = linkage.level(index).value_or(Level{});
        const Chunks& chunks = groups.views();
        const Chunk tree =
            grow_tree(linkage, {sample_groups(chunks, level, workers)}, level, workers);
        groups = HeldGroups(merge_shards(linkage, chunks, tree, level, workers, take, rows));
    }
    return groups;
}

void finish_levels(const Linkage& linkage, HeldGroups groups, std::size_t first, Workers& workers,
                   const TakeMerges& take, std::size_t rows) {
    groups = run_levels(linkage, std::move(groups), first, SIZE_MAX, workers, take, rows);
    if (Groups last = groups_in(groups.views()); !last.empty()) {
        order_by_weight_and_key(last);
        Merges merges;
        linkage.conclude(last, workers, merges);
        take(merges);
    }
}

}  // namespace resonart
