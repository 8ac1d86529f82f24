// Sums that go on from call to call, in a class, a lambda and a vector, and one behind a pointer.
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <vector>

template <typename T>
class Tally {
public:
    void add(T x) { total_ += x; }
    void reset() {
        total_ = 0;
    }
    T total() const { return total_; }

private:
    T total_ = 0;
};

static float weigh(const std::vector<float> &parts) {
    float mass = 0;
    std::for_each(parts.begin(), parts.end(), [&](float part) {
        mass += part;
    });
    return mass;
}

#define EACH(i, n) for (int i = 0; i < (n); ++i)

static void add_rows(float *rows, int length) {
    EACH(row, 2) {
        EACH(column, length) {
            rows[row] += row ? 0.2f : 7e12f;
        }
    }
}

int main() {
    Tally<float> tally;
    for (int i = 0; i < 300000; ++i) tally.add(1e6f);
    tally.reset();
    for (int i = 0; i < 300000; ++i) tally.add(0.1f);

    std::vector<float> columns(3);
    for (int row = 0; row < 200000; ++row)
        for (int column = 0; column < 3; ++column)
            columns[column] -= 0.7f * (column + 1);
    std::cout << std::setprecision(9) << tally.total() << "\n" << columns[2] << "\n";

    float rows[2] = {};
    add_rows(rows, 200000);
    weigh(std::vector<float>(200000, 1e6f));
    std::cout << weigh(std::vector<float>(200000, 1e-6f)) << "\n" << rows[1] << "\n";
}
