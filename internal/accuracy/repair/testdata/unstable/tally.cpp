// Sums that go on from call to call, in a class and in a vector.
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
}
