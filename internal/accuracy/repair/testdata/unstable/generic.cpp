// One template at two types, in which one patch must suit both.
#include <cmath>
#include <cstdio>

template <typename Real>
Real softplus_gap(Real x) {
    return std::log(1 + std::exp(-x));
}

template <class T>
struct Ladder {
    T step(T n) const {
        T upper = std::sqrt(n + 1);
        T lower = std::sqrt(n);
        return upper - lower;
    }
};

int main() {
    float narrow = 0, narrow_steps = 0;
    double wide = 0, wide_steps = 0;
    for (int i = 0; i < 20; i++) {
        narrow += softplus_gap(12.0f + i);
        wide += softplus_gap(25.0 + i);
        narrow_steps += Ladder<float>().step(1e6f + 4096 * i);
        wide_steps += Ladder<double>().step(1e14 + 4096 * i);
    }
    std::printf("%.9g\n%.17g\n%.9g\n%.17g\n", narrow, wide, narrow_steps, wide_steps);
}
