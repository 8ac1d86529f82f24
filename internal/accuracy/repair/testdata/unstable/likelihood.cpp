// Overflow and underflow in a lambda and in accessors, with `using namespace std`.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
using namespace std;

class Scores {
    array<double, 2> values;

public:
    Scores(double a, double b) : values{a, b} {}
    double first() const { return values[0]; }
    double second() const { return values[1]; }
};

int main() {
    auto logistic = [](double z) { return exp(z) / (1 + exp(z)); };
    double high = 0, low = 0, chance = 0, tail = 0;
    for (int i = 0; i < 30; i++) {
        Scores s(800.0 + i, 801.5 - i);
        high += log(exp(s.first()) + exp(s.second()));
        double a = -900.0 - i, b = -905.0 + i;
        low += log(exp(a) + exp(b));
        chance += logistic(50.0 * i);
        tail += 0.5 * (1 - erf((7.0 + 0.1 * i) / sqrt(2.0)));
    }
    printf("%.17g\n%.17g\n%.17g\n%.17g\n", high, low, chance, tail);
}
