// Nearest neighbours in a k-d tree.
#include <algorithm>
#include <array>
#include <cstdio>
#include <queue>
#include <vector>

#include "random.h"

using Point = std::array<float, 3>;

static float squaredDistance(const Point &a, const Point &b) {
    float sum = 0;
    for (size_t axis = 0; axis < a.size(); axis++) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

class Tree {
public:
    explicit Tree(std::vector<Point> all) : points(std::move(all)) { split(0, points.size(), 0); }

    float distanceToNth(const Point &query, size_t n) const {
        std::priority_queue<float> nearest;
        search(0, points.size(), 0, query, n, nearest);
        return nearest.top();
    }

private:
    void split(size_t from, size_t to, int axis) {
        if (to - from < 2) return;
        size_t middle = (from + to) / 2;
        std::nth_element(&points[from], &points[middle], points.data() + to, [axis](const Point &a, const Point &b) { return a[axis] < b[axis]; });
        split(from, middle, (axis + 1) % 3);
        split(middle + 1, to, (axis + 1) % 3);
    }

    void search(size_t from, size_t to, int axis, const Point &query, size_t n, std::priority_queue<float> &nearest) const {
        if (from == to) return;
        size_t middle = (from + to) / 2;
        float distance = squaredDistance(query, points[middle]), gap = query[axis] - points[middle][axis];
        if (nearest.size() < n || distance < nearest.top()) nearest.push(distance);
        if (nearest.size() > n) nearest.pop();
        for (bool lower : {gap < 0, gap >= 0}) {
            if (lower != (gap < 0) && nearest.size() == n && gap * gap >= nearest.top()) break;
            search(lower ? from : middle + 1, lower ? middle : to, (axis + 1) % 3, query, n, nearest);
        }
    }

    std::vector<Point> points;
};

static Point randomPoint() { return {float(next_uniform()), float(next_uniform()), float(next_uniform())}; }

int main() {
    std::vector<Point> points(50000);
    std::generate(points.begin(), points.end(), randomPoint);
    Tree tree(points);
    double total = 0;
    for (int query = 0; query < 120000; query++) total += tree.distanceToNth(randomPoint(), 8);
    std::printf("%.17g\n", total);
}
