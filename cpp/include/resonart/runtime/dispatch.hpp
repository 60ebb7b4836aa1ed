// Choosing the kernels, and calling them.
#pragma once

#include <cstdint>
#include <vector>

#include "resonart/runtime/kernels.hpp"

namespace resonart {

/// The kernels that this build holds and this CPU runs, fastest last.
std::vector<const Kernels*> supported_kernels();

/// The kernels that RESONART_SIMD names, or else the fastest.
/// Throws std::invalid_argument if it names an instruction set that cannot run here.
const Kernels& choose_kernels();

/// Lets a kernel call `visit(category, lane, score)`.
template <class Visit>
Hits report_to(Visit& visit) {
    return {&visit,
            [](void* context, std::uint32_t category, std::uint32_t lane, std::int32_t score) {
                (*static_cast<Visit*>(context))(category, lane, score);
            }};
}

}  // namespace resonart
