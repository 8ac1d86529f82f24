// The Burrows-Wheeler transform by prefix doubling, then move-to-front and run lengths, and the inverse transform.
#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <vector>

#include "random.h"

using Bytes = std::vector<unsigned char>;

static std::vector<int> sortRotations(const Bytes &text) {
    const int n = text.size();
    std::vector<int> order(n), rank(text.begin(), text.end()), shifted(n), next(n);
    std::iota(order.begin(), order.end(), 0);
    for (int span = 0, classes = 256; span < n && (span == 0 || classes < n); span = std::max(1, 2 * span)) {
        std::vector<int> place(classes + 1);
        for (int i = 0; i < n; i++) shifted[i] = (order[i] - span + n) % n, place[rank[i] + 1]++;
        std::partial_sum(place.begin(), place.end(), place.begin());
        for (int start : shifted) order[place[rank[start]]++] = start;
        auto key = [&](int i) { return std::make_pair(rank[order[i]], rank[(order[i] + span) % n]); };
        next[order[0]] = 0, classes = 1;
        for (int i = 1; i < n; i++) next[order[i]] = (classes += key(i) != key(i - 1)) - 1;
        rank.swap(next);
    }
    return order;
}

static size_t packedSize(const Bytes &last) {
    std::array<unsigned char, 256> recent;
    std::iota(recent.begin(), recent.end(), 0);
    size_t bits = 0, run = 0;
    for (unsigned char byte : last) {
        auto found = std::find(recent.begin(), recent.end(), byte);
        if (found == recent.begin()) {
            run++;
            continue;
        }
        for (size_t number : {run + 1, size_t(found - recent.begin())})
            for (bits++; number > 1; number /= 2) bits += 2;
        std::copy_backward(recent.begin(), found, found + 1);
        recent[0] = byte, run = 0;
    }
    return bits / 8;
}

static Bytes invert(const Bytes &last, int row) {
    std::array<int, 257> place{};
    for (unsigned char byte : last) place[byte + 1]++;
    std::partial_sum(place.begin(), place.end(), place.begin());
    std::vector<int> following(last.size());
    for (size_t i = 0; i < last.size(); i++) following[place[last[i]]++] = i;
    Bytes text;
    while (text.size() < last.size()) text.push_back(last[row = following[row]]);
    return text;
}

int main() {
    size_t total = 0;
    for (int block = 0; block < 60; block++) {
        Bytes text(60000), last;
        make_text(text.data(), text.size());
        std::vector<int> order = sortRotations(text);
        for (int start : order) last.push_back(text[(start + text.size() - 1) % text.size()]);
        total += packedSize(last);
        if (invert(last, std::find(order.begin(), order.end(), 0) - order.begin()) != text) return 1;
    }
    std::printf("%zu\n", total);
}
