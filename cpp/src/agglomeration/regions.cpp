#include "resonart/agglomeration/regions.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "resonart/runtime/platform.hpp"

namespace resonart {
namespace {

/// The rows are read this many times at most, in their order, since they may lie on a disk.
constexpr std::size_t kMostSweeps = 8;
/// So that the threads end at about the same time.
constexpr std::size_t kTasksForThread = 8;

/// Numbers a tree's leaves from 0.
class RegionTree {
   public:
    RegionTree(const Linkage& linkage, ChunkView tree, const Stage& stage)
        : linkage_(linkage), level_(stage.regions), nodes_(tree.groups()) {
        for (const Group* node : nodes_) {
            regions_.push_back(count_);
            count_ += node->row == 0 ? 1 : 0;
        }
    }

    [[nodiscard]] std::uint32_t count() const { return count_; }
    [[nodiscard]] std::uint32_t region_of(const Group& group) const {
        return regions_[linkage_.leaf(nodes_, group, level_)];
    }

   private:
    const Linkage& linkage_;
    Level level_;
    Groups nodes_;
    std::vector<std::uint32_t> regions_;
    std::uint32_t count_ = 0;
};

template <class T>
void move_all(std::vector<T> from, std::vector<T>& to) {
    std::move(from.begin(), from.end(), std::back_inserter(to));
}

/// `parts` has a chunk for each region from each of some tasks.
std::vector<HeldGroups> by_region(std::vector<std::vector<Chunk>> parts) {
    std::vector<HeldGroups> regions;
    for (std::size_t region = 0; region < parts.at(0).size(); ++region) {
        std::vector<Chunk> own;
        for (std::vector<Chunk>& part : parts) {
            if (!part[region].words().empty()) {
                own.push_back(std::move(part[region]));
            }
        }
        regions.emplace_back(std::move(own));
    }
    return regions;
}

/// The first stage, which holds no copy of all the rows.
class FirstStage {
   public:
    FirstStage(const Linkage& linkage, const Rows& rows, const Stage& stage, Workers& workers)
        : linkage_(linkage),
          rows_(rows),
          stage_(stage),
          workers_(workers),
          tree_(grown()),
          regions_(linkage, tree_, stage) {}

    std::vector<Chunk> run(const TakeMerges& take) {
        const UnfilledVector<std::uint32_t> region_of = routed();
        const auto sweeps = static_cast<std::uint32_t>(std::clamp<std::size_t>(
            regions_.count() / (kTasksForThread * workers_.threads()), 1, kMostSweeps));
        std::vector<Chunk> left;
        for (std::uint32_t sweep = 0; sweep < sweeps; ++sweep) {
            const std::size_t share = (rows_.count() + sweep) / sweeps;
            move_all(run_regions(linkage_, gathered(region_of, sweep, sweeps), stage_, workers_,
                                 take, share),
                     left);
        }
        return left;
    }

   private:
    [[nodiscard]] Chunk grown() const {
        std::vector<Chunk> samples(divide_up(rows_.count(), kEncodedAtOnce));
        workers_.for_ranges(rows_.count(), kEncodedAtOnce, [&](std::size_t from, std::size_t to) {
            samples[from / kEncodedAtOnce] =
                sample_groups({linkage_.encode(rows_, from, to, 0)}, stage_.regions, Workers());
        });
        return grow_tree(linkage_, {samples.begin(), samples.end()}, stage_.regions, workers_);
    }

    /// A blank row's region does not matter.
    [[nodiscard]] UnfilledVector<std::uint32_t> routed() const {
        UnfilledVector<std::uint32_t> region_of(rows_.count());
        workers_.for_ranges(rows_.count(), kEncodedAtOnce, [&](std::size_t from, std::size_t to) {
            std::fill(&region_of[from], region_of.data() + to, 0);
            const Chunk chunk = linkage_.encode(rows_, from, to, 0);
            ChunkView(chunk).for_each(
                [&](const Group& group) { region_of[group.row] = regions_.region_of(group); });
        });
        return region_of;
    }

    [[nodiscard]] std::vector<HeldGroups> gathered(const UnfilledVector<std::uint32_t>& region_of,
                                                   std::uint32_t sweep,
                                                   std::uint32_t sweeps) const {
        const std::size_t grain =
            divide_up(rows_.count(), 4 * kTasksForThread * workers_.threads());
        std::vector<std::vector<Chunk>> parts(divide_up(rows_.count(), grain));
        workers_.for_ranges(rows_.count(), grain, [&](std::size_t from, std::size_t to) {
            std::vector<std::vector<std::uint32_t>> picks(regions_.count());
            for (auto row = static_cast<std::uint32_t>(from); row < to; ++row) {
                if (region_of[row] % sweeps == sweep) {
                    picks[region_of[row]].push_back(row);
                }
            }
            for (const auto& some : picks) {
                parts[from / grain].push_back(encoded(some));
            }
        });
        return by_region(std::move(parts));
    }

    [[nodiscard]] Chunk encoded(const std::vector<std::uint32_t>& picks) const {
        if (picks.empty()) {
            return {};
        }
        std::vector<std::int64_t> order(picks.begin(), picks.end());
        Chunk chunk = linkage_.encode(rows_.picked(order), 0, picks.size(), 0);
        chunk.rename(picks);
        return chunk;
    }

    const Linkage& linkage_;
    const Rows& rows_;
    const Stage& stage_;
    Workers& workers_;
    Chunk tree_;
    RegionTree regions_;
};

std::vector<Chunk> run_later_stage(const Linkage& linkage, std::vector<Chunk> chunks,
                                   const Stage& stage, Workers& workers, const TakeMerges& take,
                                   std::size_t rows) {
    const Chunks views(chunks.begin(), chunks.end());
    const Chunk tree =
        grow_tree(linkage, {sample_groups(views, stage.regions, workers)}, stage.regions, workers);
    const std::size_t grain = divide_up(views.size(), kTasksForThread * workers.threads());
    std::vector<std::vector<Chunk>> parts(divide_up(views.size(), grain));
    workers.for_ranges(views.size(), grain, [&](std::size_t from, std::size_t to) {
        parts[from / grain] =
            split_by_region(linkage, {&views[from], views.data() + to}, tree, stage);
        std::generate(&chunks[from], chunks.data() + to, [] { return Chunk(); });
    });
    return run_regions(linkage, by_region(std::move(parts)), stage, workers, take, rows);
}

std::size_t count_groups(const std::vector<Chunk>& chunks, const Workers& workers) {
    std::vector<std::size_t> counts(chunks.size());
    workers.for_each(chunks.size(), 1,
                     [&](std::size_t chunk) { counts[chunk] = ChunkView(chunks[chunk]).count(); });
    return std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

}  // namespace

std::vector<Chunk> split_by_region(const Linkage& linkage, const Chunks& chunks, ChunkView tree,
                                   const Stage& stage) {
    const RegionTree regions(linkage, tree, stage);
    std::vector<std::uint32_t> addresses;
    std::vector<std::size_t> words(regions.count());
    for (const ChunkView chunk : chunks) {
        stop_if_cancelled();
        chunk.for_each([&](const Group& group) {
            words[addresses.emplace_back(regions.region_of(group))] += kGroupWords + group.words;
        });
    }
    std::vector<Chunk> parts(regions.count());
    for (std::size_t region = 0; region < parts.size(); ++region) {
        parts[region].reserve(0, words[region]);
    }
    const std::uint32_t* region = addresses.data();
    for (const ChunkView chunk : chunks) {
        chunk.for_each([&](const Group& group) { parts[*region++].append(group); });
    }
    return parts;
}

std::vector<Chunk> run_regions(const Linkage& linkage, std::vector<HeldGroups> regions,
                               const Stage& stage, Workers& workers, const TakeMerges& take,
                               std::size_t rows) {
    std::vector<std::pair<std::size_t, std::size_t>> by_size;
    for (std::size_t region = 0; region < regions.size(); ++region) {
        if (const std::size_t words = regions[region].words(); words > 0) {
            by_size.emplace_back(words, region);
        }
    }
    std::sort(by_size.rbegin(), by_size.rend());  // So that the threads end together.
    const std::size_t steps = rows * (stage.end_level - stage.first_level);
    const auto run = [&](std::size_t index, Workers& own) {
        HeldGroups& region = regions[by_size[index].second];
        region =
            run_levels(linkage, std::move(region), stage.first_level, stage.end_level, own, take);
        workers.count_rows((steps + index) / by_size.size());
    };
    if (by_size.size() >= 2 * workers.threads()) {
        workers.for_each(by_size.size(), 1, [&](std::size_t index) {
            Workers alone;
            run(index, alone);
        });
    } else {  // The threads share each region's shards instead.
        for (std::size_t index = 0; index < by_size.size(); ++index) {
            run(index, workers);
        }
    }
    std::vector<Chunk> left;
    for (HeldGroups& region : regions) {
        move_all(std::move(region).release(), left);
    }
    return left;
}

void agglomerate_rows(const Linkage& linkage, const Rows& rows, Workers& workers,
                      const TakeMerges& take) {
    std::vector<Chunk> chunks;
    std::size_t level = 0;
    if (auto stage = linkage.stage(0, rows.count())) {
        check_row_count(rows.count());
        linkage.check(rows, workers);
        FirstStage first(linkage, rows, *stage, workers);
        workers.begin_phase("levels in regions");
        chunks = first.run(take);
        for (level = stage->end_level;
             (stage = linkage.stage(level, count_groups(chunks, workers)));
             level = stage->end_level) {
            chunks =
                run_later_stage(linkage, std::move(chunks), *stage, workers, take, rows.count());
        }
    } else {
        chunks = encode_groups(linkage, rows, 0, workers);
    }
    workers.begin_phase("levels over all groups");
    finish_levels(linkage, HeldGroups(std::move(chunks)), level, workers, take, rows.count());
    if (level > 0) {
        platform::trim_heap();
    }
}

}  // namespace resonart
