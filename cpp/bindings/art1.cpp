#include "resonart/rules/art1.hpp"

#include "any_network.hpp"
#include "resonart/rules/sparse_art1.hpp"

namespace resonart::bindings {

void bind_art1(py::module_& module) {
    bind_rule<Art1, std::size_t, double>(module, "art1", "width", "L");
    bind_rule<SparseArt1, std::size_t, double>(module, "sparse_art1", "width", "L");
}

}  // namespace resonart::bindings
