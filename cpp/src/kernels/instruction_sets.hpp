// One table of kernels for each instruction set. The build defines those that its target can have.
#pragma once

#include "resonart/runtime/kernels.hpp"

namespace resonart {

extern const Kernels kBaselineKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

}  // namespace resonart
