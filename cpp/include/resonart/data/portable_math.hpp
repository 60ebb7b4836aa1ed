// exp and log from the four operations, to about 1e-15. libm's last bits differ between machines.
#pragma once

#include <cmath>

namespace resonart {

inline constexpr double kLn2 = 0.6931471805599453;

/// For x <= 0.
inline double portable_exp(double x) {
    if (x < -700.0) {
        return 0.0;
    }
    const int halvings = static_cast<int>(0.5 - (x / kLn2));
    const double rest = x + (halvings * kLn2);
    double sum = 1.0;
    for (int term = 13; term > 0; --term) {
        sum = 1.0 + (rest * (1.0 / term) * sum);
    }
    return std::ldexp(sum, -halvings);
}

/// Of `x` times 2 to the `exponent`, for x > 0.
inline double portable_log(double x, int exponent = 0) {
    int own = 0;
    const double fraction = std::frexp(x, &own);
    const double ratio = (fraction - 1.0) / (fraction + 1.0);
    double sum = 0.0;
    for (int term = 31; term > 0; term -= 2) {
        sum = (1.0 / term) + (ratio * ratio * sum);
    }
    return (2.0 * ratio * sum) + ((own + exponent) * kLn2);
}

}  // namespace resonart
