// Standard methods, as the books give them.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <random>
#include <vector>

using Vector = std::vector<double>;

static std::mt19937_64 engine(7);
static double uniform() { return (engine() >> 11) * 0x1p-53; }

struct Welford {
    long n = 0;
    double mean = 0, squares = 0;
    void add(double x) {
        const double before = x - mean;
        mean += before / ++n;
        squares += before * (x - mean);
    }
};

template <class T>
class Kahan {
    T sum_{}, carry_{};

public:
    Kahan &operator+=(T x) {
        const T y = x - carry_, t = sum_ + y;
        carry_ = (t - sum_) - y;
        sum_ = t;
        return *this;
    }
    T value() const { return sum_; }
};

static double two_pass(const Vector &xs) {
    double mean = 0, squares = 0;
    for (double x : xs) mean += x;
    mean /= xs.size();
    for (double x : xs) squares += (x - mean) * (x - mean);
    return squares / (xs.size() - 1);
}

static double dot(const Vector &a, const Vector &b) {
    double total = 0;
    for (size_t i = 0; i < a.size(); i++) total += a[i] * b[i];
    return total;
}

static double conjugate_gradients(size_t n) {
    Vector x(n), r(n, 1), p = r, q(n);
    for (double old = dot(r, r); std::sqrt(old) > 1e-12;) {
        for (size_t i = 0; i < n; i++) q[i] = 2.1 * p[i] - (i ? p[i - 1] : 0) - (i + 1 < n ? p[i + 1] : 0);
        const double step = old / dot(p, q);
        for (size_t i = 0; i < n; i++) x[i] += step * p[i], r[i] -= step * q[i];
        const double now = dot(r, r);
        for (size_t i = 0; i < n; i++) p[i] = r[i] + now / old * p[i];
        old = now;
    }
    return x[n / 2];
}

static double pendulum() {
    auto force = [](double angle) { return -9.81 * std::sin(angle); };
    auto energy = [](double angle, double speed) { return 0.5 * speed * speed - 9.81 * std::cos(angle); };
    double angle = 1, speed = 0, h = 1e-3, first = energy(angle, speed);
    for (int i = 0; i < 20000; i++) {
        const double a1 = force(angle), a2 = force(angle + h / 2 * speed), a3 = force(angle + h / 2 * speed + h * h / 4 * a1);
        const double a4 = force(angle + h * speed + h * h / 2 * a2);
        angle += h * speed + h * h / 6 * (a1 + a2 + a3);
        speed += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4);
    }
    return (energy(angle, speed) - first) / first;
}

static double kepler(double mean, double eccentricity) {
    double anomaly = mean, step;
    do {
        step = (anomaly - eccentricity * std::sin(anomaly) - mean) / (1 - eccentricity * std::cos(anomaly));
        anomaly -= step;
    } while (std::abs(step) > 1e-14);
    return anomaly;
}

static double secant(double (*f)(double), double a, double b) {
    for (int i = 0; i < 50 && std::fabs(b - a) > 1e-15; i++) {
        const double next = b - f(b) * (b - a) / (f(b) - f(a));
        a = b, b = next;
    }
    return b;
}

static double fourier(int n) {
    double most = 0;
    for (int k = 0; k < n; k++) {
        double re = 0, im = 0;
        for (int j = 0; j < n; j++) re += std::sin(2 * M_PI * 3 * j / n) * std::cos(2 * M_PI * j * k / n), im -= std::sin(2 * M_PI * j * k / n);
        most = std::max(most, std::sqrt(re * re + im * im));
    }
    return most;
}

static double geometry() {
    double total = 0;
    for (int i = 0; i < 100000; i++) {
        const double x = 2 * uniform() - 1, y = 2 * uniform() - 1, z = 2 * uniform() - 1, t = uniform();
        const double length = std::sqrt(x * x + y * y + z * z), along = x / length, reach = y * y - x * z;
        total += std::acos(along) + (1 - t) * x + t * y + t * t * (3 - 2 * t) + 1 / (1 + std::exp(-8 * z)) + std::exp(-x * x / 2) / std::sqrt(2 * M_PI);
        if (reach > 0) total += std::sqrt(reach) + std::sqrt(-2 * std::log(1 - t));
    }
    return total;
}

static double root(double a, double b, double c) {
    const double q = -0.5 * (b + std::copysign(std::sqrt(b * b - 4 * a * c), b));
    return c / q;
}

int main() {
    Welford moments;
    Kahan<float> sum;
    Vector xs;
    for (int i = 0; i < 20000; i++) xs.push_back(1e8 + uniform()), moments.add(xs.back());
    for (int i = 0; i < 500000; i++) sum += 0.1f;
    std::printf("%g %g %g %g %g\n", moments.squares, two_pass(xs), sum.value(), conjugate_gradients(200), pendulum());
    std::printf("%g %g %g %g\n", kepler(1, 0.3) + kepler(2.5, 0.01), secant([](double x) { return std::cos(x) - x * x; }, 0.5, 1), fourier(64), geometry());
    std::printf("%g %g\n", root(1, 1e8, 1), std::fabs(std::log1p(1e-9) - std::expm1(1e-9)) + std::norm(std::exp(std::complex<double>(0, 1))));
}
