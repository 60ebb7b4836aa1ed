// The rules that take a table in its own units.
#include <pybind11/stl.h>

#include "any_network.hpp"
#include "resonart/rules/art2ae.hpp"
#include "resonart/rules/fuzzy_art.hpp"
#include "resonart/rules/hypersphere_art.hpp"

namespace resonart::bindings {

void bind_table_rules(py::module_& module) {
    py::class_<Bounds>(module, "Bounds")
        .def(py::init<std::vector<double>, std::vector<double>>(), py::arg("low"), py::arg("high"));
    bind_rule<FuzzyArt, Bounds, double, double>(module, "fuzzy_art", "bounds", "choice",
                                                "learning_rate");
    bind_rule<HypersphereArt, Bounds, double, double, double>(
        module, "hypersphere_art", "bounds", "max_radius", "choice", "learning_rate");
    bind_rule<Art2AE, Bounds, double>(module, "art2ae", "bounds", "learning_rate");
}

}  // namespace resonart::bindings
