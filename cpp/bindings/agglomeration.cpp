// Agglomeration: whole, and step by step for Dask. Chunks and merges travel as arrays of words.
#include <pybind11/stl.h>

#include <mutex>

#include "chunks.hpp"
#include "prototypes.hpp"
#include "resonart/agglomerate.hpp"
#include "resonart/agglomeration/regions.hpp"
#include "resonart/data/members.hpp"

namespace resonart::bindings {
namespace {

struct MergeCollector {
    std::mutex mutex;
    Merges merges;

    void operator()(const Merges& more) {
        const std::scoped_lock lock(mutex);
        merges.insert(merges.end(), more.begin(), more.end());
    }

    [[nodiscard]] Words words() const {
        return Words(static_cast<py::ssize_t>(merges.size() * sizeof(Merge) / sizeof(Word)),
                     reinterpret_cast<const Word*>(merges.data()));
    }
};

Stage stage_of(const Linkage& linkage, std::size_t level) {
    const auto stage = linkage.stage(level, SIZE_MAX);
    require(stage.has_value(), "there is no such stage");
    return stage.value_or(Stage{});
}

py::array rows_in(const std::vector<Words>& chunks) {
    std::vector<std::uint32_t> rows;
    for (const ChunkView& chunk : views_of(chunks)) {
        chunk.for_each([&](const Group& group) { rows.push_back(group.row); });
    }
    return as_array(rows);
}

void bind_steps(py::class_<Linkage>& linkage_class) {
    using py::arg;
    using Arrays = const std::vector<Words>&;
    linkage_class
        .def(
            "height",
            [](const Linkage& linkage, std::size_t level_index) {
                const auto level = linkage.level(level_index);
                return level ? std::optional(level->height) : std::nullopt;
            },
            arg("level"))
        .def(
            "encode",
            [](const Linkage& linkage, const HeldRows& held, std::size_t first_row,
               const Call& call) {
                return as_words(result_of(call, [&](Workers& workers) {
                    return encode_groups(linkage, held.rows, first_row, workers);
                }));
            },
            arg("rows"), arg("first_row"), arg("call"))
        .def(
            "end_of_stage",
            [](const Linkage& linkage, std::size_t level, std::size_t groups) {
                const auto stage = linkage.stage(level, groups);
                return stage ? std::optional(stage->end_level) : std::nullopt;
            },
            arg("level"), arg("groups"))
        .def_static("rows_in", rows_in, arg("chunks"))
        .def(
            "sample",
            [](const Linkage& linkage, Arrays chunks, std::size_t level_index, const Call& call) {
                return as_words(result_of(call, [&, views = views_of(chunks)](Workers& workers) {
                    return sample_groups(views, stage_of(linkage, level_index).regions, workers);
                }));
            },
            arg("chunks"), arg("level"), arg("call"))
        .def(
            "grow",
            [](const Linkage& linkage, Arrays samples, std::size_t level_index, const Call& call) {
                return as_words(result_of(call, [&, views = views_of(samples)](Workers& workers) {
                    return grow_tree(linkage, views, stage_of(linkage, level_index).regions,
                                     workers);
                }));
            },
            arg("samples"), arg("level"), arg("call"))
        .def(
            "split",
            [](const Linkage& linkage, Arrays chunks, const Words& tree, std::size_t level,
               const Call& call) {
                return as_words(
                    result_of(call, [&, views = views_of(chunks), nodes = view_of(tree)](Workers&) {
                        return split_by_region(linkage, views, nodes, stage_of(linkage, level));
                    }));
            },
            arg("chunks"), arg("tree"), arg("level"), arg("call"))
        .def(
            "merge",
            [](const Linkage& linkage, const std::vector<std::vector<Words>>& regions,
               std::size_t level, const Call& call) {
                std::vector<HeldGroups> held;
                held.reserve(regions.size());
                for (Arrays chunks : regions) {
                    held.emplace_back(views_of(chunks));
                }
                MergeCollector collector;
                auto left = result_of(call, [&](Workers& workers) {
                    return run_regions(linkage, std::move(held), stage_of(linkage, level), workers,
                                       std::ref(collector));
                });
                return py::make_tuple(as_words(std::move(left)), collector.words());
            },
            arg("regions"), arg("level"), arg("call"))
        .def(
            "finish",
            [](const Linkage& linkage, Arrays chunks, std::size_t level_index, const Call& call) {
                MergeCollector collector;
                call.run([&, views = views_of(chunks)](Workers& workers) {
                    finish_levels(linkage, HeldGroups(views), level_index, workers,
                                  std::ref(collector));
                });
                return collector.words();
            },
            arg("chunks"), arg("level"), arg("call"));
}

py::tuple summarise(const HeldRows& held, const Integers& labels, std::size_t clusters,
                    const Call& call) {
    const Label* named = held.per_row(labels);
    const MemberSummaries summaries = result_of(call, [&](Workers& workers) {
        held.rows.check(Domain::kBinary, held.rows.width(), choose_kernels(), workers);
        return summarise_members(held.rows, named, clusters, true, workers);
    });
    return py::make_tuple(as_array(summaries.central), export_prototypes(summaries.templates, 0),
                          as_array(summaries.largest), as_array(summaries.sizes),
                          as_array(summaries.last_rows));
}

py::tuple cut_at(const HeldDendrogram& held, double height, std::uint64_t key, const Call& call) {
    const Dendrogram dendrogram = held.view();
    const Output<Label> labels(std::vector{dendrogram.rows});
    const auto sizes = result_of(call, [&](Workers& workers) {
        return cut(dendrogram, {height, key}, workers, labels.data);
    });
    return py::make_tuple(labels.array, as_array(sizes));
}

}  // namespace

void bind_agglomeration(py::module_& module) {
    using py::arg;
    module.def("summarise_members", summarise, arg("rows"), arg("labels"), arg("clusters"),
               arg("call"));
    py::class_<HeldDendrogram>(module, "Dendrogram")
        .def(py::init<Integers, Floats, Words>(), arg("parents").noconvert(),
             arg("heights").noconvert(), arg("keys").noconvert())
        .def("cut", cut_at, arg("height"), arg("key"), arg("call"))
        .def(
            "cut_for",
            [](const HeldDendrogram& held, std::size_t clusters) {
                const Cut found = cut_for(held.view(), clusters);
                return std::pair(found.height, found.key);
            },
            arg("clusters"))
        .def(
            "counts_for_cuts",
            [](const HeldDendrogram& held, const std::vector<std::pair<double, Word>>& pairs) {
                std::vector<Cut> cuts;
                cuts.reserve(pairs.size());
                for (const auto& [height, key] : pairs) {
                    cuts.push_back({height, key});
                }
                py::list tuples;
                for (const CutCounts& counts : counts_for_cuts(held.view(), cuts)) {
                    tuples.append(
                        py::make_tuple(counts.clusters, counts.singletons, counts.largest));
                }
                return tuples;
            },
            arg("cuts"))
        .def(
            "take",
            [](const HeldDendrogram& held, const Words& words) {
                const auto* first = reinterpret_cast<const Merge*>(words.data());
                held.view().take({first, first + (words.nbytes() / sizeof(Merge))});
            },
            arg("merges"));
    py::class_<Linkage> linkage_class(module, "Linkage");
    linkage_class
        .def_static("sets", set_linkage, arg("width"), arg("L"), arg("vigilance"),
                    arg("shard_size"))
        .def(
            "agglomerate",
            [](const Linkage& linkage, const HeldRows& held, const HeldDendrogram& tree,
               const Call& call) {
                const Dendrogram dendrogram = tree.view();
                require(dendrogram.rows == held.rows.count(), "the dendrogram is of other rows");
                call.run([&](Workers& workers) {
                    agglomerate(linkage, held.rows, workers, dendrogram);
                });
            },
            arg("rows"), arg("dendrogram"), arg("call"));
    linkage_class.def(
        "keys",
        [](const Linkage& linkage, const HeldRows& held, const Call& call) {
            const Output<std::uint64_t> keys(held);
            call.run([&](Workers& workers) { find_keys(linkage, held.rows, workers, keys.data); },
                     held.rows.count() <= kFewRows);
            return keys.array;
        },
        arg("rows"), arg("call"));
    bind_steps(linkage_class);
    bind_vector_fit(module);
}

}  // namespace resonart::bindings
