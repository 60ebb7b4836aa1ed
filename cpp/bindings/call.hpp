// How the core is called: without the GIL, and open to Ctrl-C.
#pragma once

#include <pybind11/pybind11.h>

#include <cstddef>
#include <functional>
#include <vector>

#include "resonart/runtime/workers.hpp"

namespace resonart::bindings {

namespace py = pybind11;

/// Up to this many rows are not worth another thread.
inline constexpr std::size_t kFewRows = 16;

using Job = std::function<void(Workers&)>;

struct Call {
    int threads;
    /// Called now and then with the rows done so far. It may raise, to cancel the call.
    py::object progress;
    /// None, or a list that gets each phase's name, seconds and serial seconds.
    py::object phases;

    /// `job` must not touch Python. One that `is_quick` runs on this thread.
    void run(const Job& job, bool is_quick = false) const {
        Workers workers(is_quick ? 1 : threads);
        const auto report_progress = [&] {
            if (!progress.is_none()) {
                progress(workers.rows_done());
            }
        };
        const auto poll = [&] {
            const py::gil_scoped_acquire locked;
            if (PyErr_CheckSignals() != 0) {
                throw py::error_already_set();
            }
            report_progress();
        };
        if (const py::gil_scoped_release unlocked; is_quick) {
            job(workers);
        } else {
            workers.supervise([&] { job(workers); }, poll);
        }
        report_progress();
        for (const Phase& phase : phases.is_none() ? std::vector<Phase>() : workers.take_phases()) {
            phases.attr("append")(py::make_tuple(phase.name, phase.seconds, phase.serial_seconds));
        }
    }
};

void bind_network(py::module_& module);
void bind_agglomeration(py::module_& module);
void bind_vector_fit(py::module_& module);
void bind_scaling(py::module_& module);
void bind_circuits(py::module_& module);
void bind_smiles(py::module_& module);
void bind_logs(py::module_& module);

}  // namespace resonart::bindings
