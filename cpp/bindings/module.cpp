// The extension module resonart._core. python/resonart/_core.pyi describes it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "call.hpp"
#include "input.hpp"
#include "resonart/runtime/dispatch.hpp"
#include "resonart/runtime/tuning.hpp"

namespace resonart::bindings {
namespace {

void bind_bad_value(py::module_& module) {
    // Its arguments are the row, the column and the value; Python words the message.
    const py::exception<BadValue> registered(module, "BadValue", PyExc_ValueError);
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const BadValue& bad) {
            py::set_error(py::module_::import("resonart._core").attr("BadValue"),
                          py::make_tuple(bad.row, bad.column, bad.value));
        }
    });
}

void bind_machine(py::module_& module) {
    module.attr("HAS_OPENMP") = built_with_openmp();
    module.attr("COMPILER") = __VERSION__;
    module.attr("MOST_CATEGORIES") = kMostCategories;
    module.def("openmp_thread_limit", openmp_thread_limit);
    module.def("spread_threads_over", spread_threads_over, py::arg("processors"));
    module.def(
        "tune",
        [](std::size_t rows, std::size_t capacity, std::size_t fewest) {
            tuning() = {rows, capacity, fewest};
        },
        py::arg("block_rows") = Tuning().block_rows,
        py::arg("list_capacity") = Tuning().list_capacity,
        py::arg("fewest_to_project") = Tuning().fewest_to_project);
    module.def("instruction_set", [] { return choose_kernels().name; });
    module.def("supported_instruction_sets", [] {
        py::list names;
        for (const Kernels* kernels : supported_kernels()) {
            names.append(kernels->name);
        }
        return names;
    });
}

}  // namespace
}  // namespace resonart::bindings

PYBIND11_MODULE(_core, module) {
    namespace bindings = resonart::bindings;
    bindings::bind_bad_value(module);
    bindings::bind_machine(module);
    bindings::bind_rows(module);
    bindings::bind_network(module);
    bindings::bind_agglomeration(module);
    bindings::bind_scaling(module);
    bindings::bind_circuits(module);
    bindings::bind_smiles(module);
    bindings::bind_logs(module);
}
