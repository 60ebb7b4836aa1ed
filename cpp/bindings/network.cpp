// A network's methods, as Python calls them: in turn, without the GIL, and open to Ctrl-C.
#include <pybind11/stl.h>

#include <cstring>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "any_network.hpp"
#include "input.hpp"
#include "resonart/dispatch.hpp"

namespace resonart::bindings {
namespace {

constexpr std::size_t kRecordFields = sizeof(Record) / sizeof(std::int64_t);
/// Up to this many rows are not worth starting a thread for.
constexpr std::size_t kFewRows = 16;

struct Call {
    int threads;
    /// Called now and then with the rows done so far. It may raise, to cancel the call.
    py::object progress;
};

/// Runs `job(workers)`, which must not touch Python.
template <class Job>
void run(const AnyNetwork& network, std::size_t rows, const Call& call, const Job& job) {
    const bool runs_inline = rows <= kFewRows && network.is_quick(rows);
    Workers workers(runs_inline ? 1 : call.threads);
    const auto report_progress = [&] {
        if (!call.progress.is_none()) {
            call.progress(workers.rows_done());
        }
    };
    {
        const py::gil_scoped_release unlocked;
        if (runs_inline) {
            job(workers);
        } else {
            workers.supervise([&] { job(workers); },
                              [&] {
                                  const py::gil_scoped_acquire locked;
                                  if (PyErr_CheckSignals() != 0) {
                                      throw py::error_already_set();
                                  }
                                  report_progress();
                              });
        }
    }
    report_progress();
}

template <class Job>
void run_in_turn(AnyNetwork& network, Access access, const HeldRows& held, const Call& call,
                 const Job& job) {
    const Turn turn(network.turns, access);
    run(network, held.rows.count(), call, job);
}

template <class T>
py::array_t<T> one_for_each_row(const HeldRows& held) {
    return py::array_t<T>(static_cast<py::ssize_t>(held.rows.count()));
}

const std::int64_t* permutation(const HeldRows& held, const std::optional<Integers>& order) {
    const std::int64_t* places = held.per_row(order);
    for (std::size_t row = 0; places != nullptr && row < held.rows.count(); ++row) {
        if (static_cast<std::size_t>(places[row]) >= held.rows.count()) {
            throw std::invalid_argument("the order names a row that does not exist");
        }
    }
    return places;
}

py::tuple fit(AnyNetwork& network, const HeldRows& held, const PassOptions& pass,
              std::size_t max_passes, const std::optional<Integers>& order, const Call& call) {
    auto labels = one_for_each_row<Label>(held);
    Label* out = labels.mutable_data();
    const FitOptions options{pass, max_passes, permutation(held, order)};
    FitReport report;
    run_in_turn(network, Access::kWrite, held, call,
                [&](Workers& workers) { report = network.fit(held.rows, options, workers, out); });
    return py::make_tuple(labels, report.passes, report.converged);
}

using SurveyArray = py::array_t<Survey::value_type, py::array::c_style>;

Survey as_survey(const std::optional<SurveyArray>& array) {
    return array ? Survey(array->data(), array->data() + array->size()) : Survey();
}

py::array survey(AnyNetwork& network, const HeldRows& held, double vigilance,
                 const std::optional<SurveyArray>& earlier, const Call& call) {
    Survey found = as_survey(earlier);
    run_in_turn(network, Access::kRead, held, call, [&](Workers& workers) {
        found = network.survey(held.rows, vigilance, workers, found);
    });
    return SurveyArray(static_cast<py::ssize_t>(found.size()), found.data());
}

/// The caller owns `labels`, so that it can see how far an interrupted pass came.
PassReport partial_fit(AnyNetwork& network, const HeldRows& held, const PassOptions& options,
                       Integers labels, const std::optional<Integers>& order, const Call& call,
                       const std::optional<SurveyArray>& surveyed) {
    std::ignore = held.per_row(labels);
    Label* out = labels.mutable_data();
    const Rows rows = held.rows.reordered(permutation(held, order));
    PassReport report;
    const Survey survey = as_survey(surveyed);
    run_in_turn(network, Access::kWrite, held, call, [&](Workers& workers) {
        report = network.partial_fit(rows, options, workers, out, survey);
    });
    return report;
}

/// Returns what `ask(workers, out)` writes: one answer for each row.
template <class Answer, class Ask>
py::array answers(AnyNetwork& network, const HeldRows& held, const Call& call, const Ask& ask) {
    auto array = one_for_each_row<Answer>(held);
    Answer* out = array.mutable_data();
    run_in_turn(network, Access::kRead, held, call, [&](Workers& workers) { ask(workers, out); });
    return std::move(array);
}

py::array predict(AnyNetwork& network, const HeldRows& held, double vigilance, const Call& call) {
    return answers<Label>(network, held, call, [&](Workers& workers, Label* out) {
        network.predict(held.rows, vigilance, workers, out);
    });
}

py::tuple classify(AnyNetwork& network, const HeldRows& held, const Call& call) {
    auto guesses = one_for_each_row<bool>(held);
    bool* is_guess = guesses.mutable_data();
    const py::array classes =
        answers<std::int64_t>(network, held, call, [&](Workers& workers, std::int64_t* out) {
            network.classify(held.rows, workers, out, is_guess);
        });
    return py::make_tuple(classes, guesses);
}

/// Needs no network, since it goes by the members alone.
py::array central_members(const HeldRows& held, const Integers& labels, std::size_t clusters,
                          int threads) {
    const Label* named = held.per_row(labels);
    std::vector<std::int64_t> members;
    {
        const py::gil_scoped_release unlocked;
        const Workers workers(threads);
        held.rows.check(Domain::kBinary, held.rows.width(), choose_kernels(), workers);
        members = resonart::central_members(held.rows, named, clusters, workers);
    }
    return Integers(static_cast<py::ssize_t>(members.size()), members.data());
}

py::array score_samples(AnyNetwork& network, const HeldRows& held, const Call& call) {
    return answers<double>(network, held, call, [&](Workers& workers, double* out) {
        network.score_samples(held.rows, workers, out);
    });
}

py::array match_samples(AnyNetwork& network, const HeldRows& held, const Integers& labels,
                        const Call& call) {
    const Label* named = held.per_row(labels);
    return answers<double>(network, held, call, [&](Workers& workers, double* out) {
        network.match_samples(held.rows, named, workers, out);
    });
}

py::list trace(AnyNetwork& network, const HeldRows& held, double vigilance, const Call& call) {
    std::vector<SearchStep> steps;
    run_in_turn(network, Access::kRead, held, call,
                [&](Workers& /*workers*/) { steps = network.trace(held.rows, vigilance); });
    py::list listed;
    for (const SearchStep& step : steps) {
        listed.append(py::make_tuple(step.id, step.choice, step.match, step.resonates));
    }
    return listed;
}

void drop(AnyNetwork& network, const Integers& ids, const Call& call) {
    const Turn turn(network.turns, Access::kWrite);
    const auto& records = network.ledger().records;
    std::vector<Category> kept;
    for (Category category = 0; category < records.size(); ++category) {
        if (!std::binary_search(ids.data(), ids.data() + ids.size(), records[category].id)) {
            kept.push_back(category);
        }
    }
    if (kept.size() < records.size()) {
        run(network, kept.size(), call, [&](Workers& /*workers*/) { network.keep(kept); });
    }
}

py::array export_records(const Ledger& ledger) {
    return Integers({ledger.records.size(), kRecordFields},
                    reinterpret_cast<const std::int64_t*>(ledger.records.data()));
}

void restore(AnyNetwork& network, const HeldRows& prototypes, const Integers& records,
             std::int64_t clock, Label next_id, const Call& call) {
    if (records.ndim() != 2 || records.shape(1) != py::ssize_t{kRecordFields}) {
        throw std::invalid_argument("each record needs five fields");
    }
    const auto* first = reinterpret_cast<const Record*>(records.data());
    Ledger ledger{{first, first + records.shape(0)}, clock, next_id};
    run_in_turn(network, Access::kWrite, prototypes, call, [&](Workers& workers) {
        network.restore(prototypes.rows, std::move(ledger), workers);
    });
}

/// Binds a method that copies something out of the network, between the writers' turns.
template <class Copy>
auto copying(const Copy& copy) {
    return [copy](AnyNetwork& network) {
        const Turn turn(network.turns, Access::kRead);
        return copy(network, network.ledger());
    };
}

}  // namespace

void bind_network(py::module_& module) {
    using py::arg;
    module.attr("FEW_ROWS") = kFewRows;
    module.def("central_members", central_members, arg("rows"), arg("labels"), arg("clusters"),
               arg("threads"));
    py::class_<Call>(module, "Call")
        .def(py::init<int, py::object>(), arg("threads"), arg("progress"));
    py::class_<PassOptions>(module, "PassOptions")
        .def(py::init<double, std::size_t, bool, double>(), arg("vigilance"), arg("max_clusters"),
             arg("moves_prototypes"), arg("epsilon"));
    py::class_<PassReport>(module, "PassReport")
        .def_readonly("changed", &PassReport::changed)
        .def_readonly("refused", &PassReport::refused);
    py::class_<AnyNetwork>(module, "Network")
        .def("fit", fit, arg("rows"), arg("options"), arg("max_passes"), arg("order"), arg("call"))
        .def("partial_fit", partial_fit, arg("rows"), arg("options"), arg("labels").noconvert(),
             arg("order"), arg("call"), arg("survey") = py::none())
        .def("survey", survey, arg("rows"), arg("vigilance"), arg("earlier"), arg("call"))
        .def("predict", predict, arg("rows"), arg("vigilance"), arg("call"))
        .def("classify", classify, arg("rows"), arg("call"))
        .def("score_samples", score_samples, arg("rows"), arg("call"))
        .def("match_samples", match_samples, arg("rows"), arg("labels"), arg("call"))
        .def("trace", trace, arg("rows"), arg("vigilance"), arg("call"))
        .def("drop", drop, arg("ids"), arg("call"))
        .def("restore", restore, arg("prototypes"), arg("records"), arg("clock"), arg("next_id"),
             arg("call"))
        .def("size",
             copying([](const auto&, const Ledger& ledger) { return ledger.records.size(); }))
        .def("clock", copying([](const auto&, const Ledger& ledger) { return ledger.clock; }))
        .def("records",
             copying([](const auto&, const Ledger& ledger) { return export_records(ledger); }))
        .def("snapshot", copying([](const AnyNetwork& network, const Ledger& ledger) {
                 return py::tuple(py::make_tuple(network.prototypes(), export_records(ledger),
                                                 ledger.clock, ledger.next_id));
             }));
}

}  // namespace resonart::bindings
