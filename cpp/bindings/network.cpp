// A network's methods, as Python calls them.
#include <pybind11/stl.h>

#include <optional>
#include <stdexcept>
#include <tuple>

#include "../models/registry.hpp"
#include "call.hpp"
#include "input.hpp"
#include "prototypes.hpp"
#include "resonart/fit.hpp"
#include "resonart/kriging.hpp"
#include "resonart/trace.hpp"
#include "shared.hpp"

namespace resonart::bindings {
namespace {

constexpr std::size_t kRecordFields = sizeof(CategoryRecord) / sizeof(std::int64_t);

const std::int64_t* permutation(const HeldRows& held, const std::optional<Integers>& order) {
    const std::int64_t* places = held.per_row(order);
    for (std::size_t row = 0; places != nullptr && row < held.rows.count(); ++row) {
        require(static_cast<std::size_t>(places[row]) < held.rows.count(),
                "the order names a row that does not exist");
    }
    return places;
}

/// With match tracking it trains a classifier, and the labels are the ids of categories.
py::tuple fit(Shared& shared, const HeldRows& held, const PassOptions& pass, std::size_t max_passes,
              const std::optional<Integers>& order, const Call& call) {
    const bool classifies = pass.epsilon != kNoMatchTracking && held.rows.has_classes();
    const Output<Label> labels(held);
    const FitOptions options{pass, max_passes, permutation(held, order)};
    FitReport report;
    shared.run(Access::kWrite, held.rows.count(), call, [&](Workers& workers) {
        report = classifies
                     ? fit_classifier(*shared.network, held.rows, options, workers, labels.data)
                     : fit(*shared.network, held.rows, options, workers, labels.data);
    });
    return py::make_tuple(labels.array, report.passes, report.converged);
}

/// The callbacks restore this network and write `labels`, so it runs under no lock.
py::tuple fit_with_callbacks(Shared& shared, Integers labels, std::size_t max_passes,
                             const py::function& present, const py::function& relabel) {
    const RowSource source{static_cast<std::size_t>(labels.size()),
                           [&](const PassOptions& pass) {
                               const auto [changed, refused] =
                                   present(pass.moves_prototypes).cast<std::pair<bool, bool>>();
                               return PassReport{changed, refused};
                           },
                           [&] { relabel(); }};
    const FitReport report = fit(*shared.network, source, {{}, max_passes}, labels.mutable_data());
    return py::make_tuple(report.passes, report.converged);
}

/// The caller owns `labels`, so that it keeps those of an interrupted pass.
py::tuple partial_fit(Shared& shared, const HeldRows& held, PassOptions options, Integers labels,
                      const std::optional<Integers>& order, const std::optional<Integers>& known,
                      const Call& call) {
    std::ignore = held.per_row(labels);
    options.known = held.per_row(known);
    Label* out = labels.mutable_data();
    const Rows rows = held.rows.reordered(permutation(held, order));
    PassReport report;
    shared.run(Access::kWrite, rows.count(), call, [&](Workers& workers) {
        report = partial_fit(*shared.network, rows, options, workers, out);
    });
    return py::make_tuple(report.changed, report.refused);
}

/// A pass of TopoART. The caller owns `links`, which has room for two ids for each row.
void present_and_link(Shared& shared, const HeldRows& held, PassOptions options,
                      double second_share, Integers links, const Call& call) {
    require(extent(links, 0) == 2 * held.rows.count(), "links must have two ids for each row");
    options.links = links.mutable_data();
    options.second_share = second_share;
    std::vector<Label> labels(held.rows.count());
    shared.run(Access::kWrite, held.rows.count(), call, [&](Workers& workers) {
        partial_fit(*shared.network, held.rows, options, workers, labels.data());
    });
}

/// `labels` and `targets` follow the order.
void average(Shared& shared, const HeldRows& held, const Integers& order, const Integers& labels,
             const Floats& targets, const Call& call) {
    const std::size_t count = extent(order, 0);
    const auto is_row = [&](std::size_t row) { return row < held.rows.count(); };
    require(std::all_of(order.data(), order.data() + count, is_row) && extent(labels, 0) == count,
            "the order names a row that does not exist, or that has no label");
    std::vector<std::int64_t> picks(order.data(), order.data() + count);
    shared.run(Access::kWrite, count, call, [&](Workers& workers) {
        require(static_cast<std::size_t>(targets.size()) ==
                    count * shared.network->categories().targets.size(),
                "the targets are not as many as before");
        average(*shared.network, held.rows.picked(picks), labels.data(), targets.data(), workers);
    });
}

py::tuple krige(Shared& shared, const HeldRows& held, std::size_t outputs,
                const std::vector<double>& noises, const Call& call) {
    const Output<double> answers(std::vector{held.rows.count(), noises.size(), outputs});
    const Output<double> matches(held);
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        krige(*shared.network, held.rows, {outputs, noises}, workers, answers.data, matches.data);
    });
    return py::make_tuple(answers.array, matches.array);
}

py::array predict(Shared& shared, const HeldRows& held, double vigilance, const Call& call) {
    const Output<Label> labels(held);
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        predict(*shared.network, held.rows, vigilance, workers, labels.data);
    });
    return labels.array;
}

py::tuple classify(Shared& shared, const HeldRows& held, const Call& call) {
    const Output<std::int64_t> classes(held);
    const Output<double> matches(held);
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        classify(*shared.network, held.rows, workers, classes.data, matches.data);
    });
    return py::make_tuple(classes.array, matches.array);
}

py::tuple nearest(Shared& shared, const HeldRows& held, std::size_t count, const Call& call) {
    const Output<Label> clusters(std::vector{held.rows.count(), count});
    const Output<double> matches(std::vector{held.rows.count(), count});
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        nearest(*shared.network, held.rows, count, workers, clusters.data, matches.data);
    });
    return py::make_tuple(clusters.array, matches.array);
}

py::array outlier_scores(Shared& shared, const HeldRows& held, const Call& call) {
    const Output<double> scores(std::vector{held.rows.count()});
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        outlier_scores(*shared.network, held.rows, workers, scores.data);
    });
    return scores.array;
}

void index_rows(Shared& shared, const HeldRows& held, double vigilance, const Call& call) {
    shared.run(Access::kWrite, held.rows.count(), call, [&](Workers& workers) {
        shared.network->check(held.rows, workers);
        shared.network->index_rows(held.rows, vigilance, workers);
    });
}

py::tuple neighbours(Shared& shared, const HeldRows& held, double vigilance, std::size_t count,
                     std::optional<Label> own_id, const Call& call) {
    Neighbours found;
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        found = neighbours(*shared.network, held.rows, {true, vigilance, count, false, own_id},
                           workers);
    });
    return py::make_tuple(as_array(found.values), as_array(found.ids), as_array(found.starts));
}

py::array match_samples(Shared& shared, const HeldRows& held, const Integers& labels,
                        const Call& call) {
    const Label* named = held.per_row(labels);
    const Output<double> matches(held);
    shared.run(Access::kRead, held.rows.count(), call, [&](Workers& workers) {
        match_samples(*shared.network, held.rows, named, workers, matches.data);
    });
    return matches.array;
}

py::list trace(Shared& shared, const HeldRows& held, double vigilance, const Call& call) {
    std::vector<SearchStep> steps;
    shared.run(Access::kRead, 1, call,
               [&](Workers& /*workers*/) { steps = trace(*shared.network, held.rows, vigilance); });
    py::list listed;
    for (const SearchStep& step : steps) {
        listed.append(py::make_tuple(step.id, step.choice, step.match, step.resonates));
    }
    return listed;
}

/// `ids` are of categories, in ascending order.
void drop(Shared& shared, const Integers& ids, const Call& call) {
    const Label* begin = ids.data();
    const Label* end = begin + ids.size();
    shared.run(Access::kWrite, kFewRows + 1, call, [&](Workers& /*workers*/) {
        const CategoryTable& table = shared.network->categories();
        std::vector<Category> kept;
        for (Category category = 0; category < table.size(); ++category) {
            if (!std::binary_search(begin, end, table.records[category].id)) {
                kept.push_back(category);
            }
        }
        if (kept.size() < table.size()) {
            shared.network->keep(kept, false);
        }
    });
}

void restore(Shared& shared, const HeldRows& prototypes, const py::dict& given,
             const Integers& records, std::int64_t clock, Label next_id,
             const std::vector<Floats>& targets, const Call& call) {
    require(records.ndim() == 2 && records.shape(1) == py::ssize_t{kRecordFields} &&
                given.size() == shared.network->arrays().size(),
            "the records or the arrays are not those of this rule");
    NamedArrays arrays;
    for (const NamedArray& known : shared.network->arrays()) {
        const auto values = given[known.name.c_str()].cast<Floats>();
        arrays.push_back({known.name, {values.data(), values.data() + values.size()}});
    }
    const auto* first = reinterpret_cast<const CategoryRecord*>(records.data());
    CategoryTable table{{first, first + records.shape(0)}, clock, next_id};
    for (const Floats& means : targets) {
        require(extent(means, 0) == table.size(), "each category needs one of each target");
        table.targets.emplace_back(means.data(), means.data() + means.size());
    }
    shared.run(Access::kWrite, prototypes.rows.count(), call, [&](Workers& workers) {
        shared.network->restore(import_prototypes(*shared.network, prototypes.rows, workers),
                                std::move(arrays), std::move(table));
    });
}

py::array records(const AnyNetwork& network) {
    const auto& table = network.categories().records;
    return Integers({table.size(), kRecordFields},
                    reinterpret_cast<const std::int64_t*>(table.data()));
}

py::tuple snapshot(const AnyNetwork& network) {
    const py::dict arrays;
    for (const auto& [name, values] : network.arrays()) {
        arrays[name.c_str()] = as_array(values);
    }
    py::list targets;
    for (const std::vector<double>& means : network.categories().targets) {
        targets.append(as_array(means));
    }
    return py::make_tuple(export_prototypes(network), arrays, records(network),
                          network.categories().clock, network.categories().next_id, targets);
}

/// Binds a function that copies something out of the network.
template <class Copy>
auto reading(Copy copy) {
    return [copy](Shared& shared) {
        const ReadWriteLock lock(shared.queue, Access::kRead);
        return copy(*shared.network);
    };
}

}  // namespace

void bind_network(py::module_& module) {
    using py::arg;
    module.attr("FEW_ROWS") = kFewRows;
    py::class_<Call>(module, "Call")
        .def(py::init<int, py::object, py::object>(), arg("threads"), arg("progress"),
             arg("phases") = py::none());
    py::class_<PassOptions>(module, "PassOptions")
        .def(py::init(
                 [](double vigilance, std::size_t most, bool moves, double epsilon, double upper) {
                     return PassOptions{vigilance, most, moves, epsilon, false, upper};
                 }),
             arg("vigilance"), arg("max_clusters"), arg("moves_prototypes"), arg("epsilon"),
             arg("upper_vigilance"));
    py::class_<Shared>(module, "Network")
        .def(py::init([](const std::string& rule, std::size_t width,
                         std::map<std::string, double> numbers,
                         std::vector<std::vector<double>> bounds) {
                 const models::Parameters given{width, std::move(numbers), std::move(bounds)};
                 return Shared{models::Registration::make(rule, given), {}};
             }),
             arg("rule"), arg("width"), arg("parameters"), arg("bounds"))
        .def("fit", fit, arg("rows"), arg("options"), arg("max_passes"), arg("order"), arg("call"))
        .def("fit_with_callbacks", fit_with_callbacks, arg("labels").noconvert(), arg("max_passes"),
             arg("present"), arg("relabel"))
        .def("partial_fit", partial_fit, arg("rows"), arg("options"), arg("labels").noconvert(),
             arg("order"), arg("known"), arg("call"))
        .def("link", present_and_link, arg("rows"), arg("options"), arg("second_share"),
             arg("links").noconvert(), arg("call"))
        .def("average", average, arg("rows"), arg("order"), arg("labels"), arg("targets"),
             arg("call"))
        .def("krige", krige, arg("rows"), arg("outputs"), arg("noises"), arg("call"))
        .def("predict", predict, arg("rows"), arg("vigilance"), arg("call"))
        .def("classify", classify, arg("rows"), arg("call"))
        .def("nearest", nearest, arg("rows"), arg("count"), arg("call"))
        .def("outlier_scores", outlier_scores, arg("rows"), arg("call"))
        .def("index_rows", index_rows, arg("rows"), arg("vigilance"), arg("call"))
        .def("neighbours", neighbours, arg("rows"), arg("vigilance"), arg("count"), arg("own_id"),
             arg("call"))
        .def("match_samples", match_samples, arg("rows"), arg("labels"), arg("call"))
        .def("trace", trace, arg("rows"), arg("vigilance"), arg("call"))
        .def("drop", drop, arg("ids"), arg("call"))
        .def("restore", restore, arg("prototypes"), arg("arrays"), arg("records"), arg("clock"),
             arg("next_id"), arg("targets"), arg("call"))
        .def("size", reading([](const AnyNetwork& network) { return network.size(); }))
        .def("clock", reading([](const AnyNetwork& network) { return network.categories().clock; }))
        .def("records", reading(records))
        .def("snapshot", reading(snapshot));
}

}  // namespace resonart::bindings
