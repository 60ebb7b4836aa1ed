#include "resonart/rules/art3.hpp"

#include <pybind11/stl.h>

#include "any_network.hpp"

namespace resonart::bindings {
namespace {

using art3::Circuit;
using art3::Code;

Vector padded_signal(const Circuit& circuit, const std::vector<double>& signal) {
    const DenseSpace& space = circuit.fields().front().space();
    if (signal.size() != space.width()) {
        throw std::invalid_argument("the input needs one value for each node of the lowest field");
    }
    Vector padded(space.padded());
    std::copy(signal.begin(), signal.end(), padded.begin());
    return padded;
}

py::array_t<double> activity(const Circuit& circuit, std::size_t field, std::size_t layer) {
    const art3::Field& chosen = circuit.fields().at(field);
    return py::array_t<double>(static_cast<py::ssize_t>(chosen.space().width()),
                               chosen.y.at(layer).data());
}

}  // namespace

void bind_art3(py::module_& module) {
    using py::arg;
    using Signal = std::vector<double>;
    bind_rule<Art3, std::size_t, double, double, std::size_t>(
        module, "art3", "width", "learning_rate", "noise_threshold", "max_steps");
    module.attr("ART3_TIME_STEP") = art3::kTimeStep;
    py::class_<Code>(module, "Art3Code")
        .def_static("distributed", Code::distributed, arg("p8"))
        .def_static("compressed", Code::compressed, arg("nodes"))
        .def_readonly("threshold", &Code::threshold);
    py::class_<Circuit>(module, "Art3Circuit")
        .def(py::init<std::vector<art3::Weights>, std::vector<Code>>(), arg("bottom_up"),
             arg("codes"))
        .def(
            "matches",
            [](const Circuit& circuit, const Signal& signal) {
                return circuit.matches(padded_signal(circuit, signal));
            },
            arg("signal"))
        .def(
            "step",
            [](Circuit& circuit, const Signal& signal, const std::vector<bool>& resets) {
                circuit.step(padded_signal(circuit, signal), resets);
            },
            arg("signal"), arg("resets"))
        .def("activity", activity, arg("field"), arg("layer"))
        .def(
            "available_transmitter",
            [](const Circuit& circuit, std::size_t field) {
                return circuit.upward().at(field).available();
            },
            arg("field"));
}

}  // namespace resonart::bindings
