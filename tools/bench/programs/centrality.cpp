// Betweenness centrality and a count of triangles, in a graph with a few large hubs.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

#include "random.h"

using Graph = std::vector<std::vector<int>>;

static Graph grow(int size) {
    Graph graph(size);
    std::vector<int> ends{0};
    for (int node = 1; node < size; node++)
        for (int link = 0; link < 5; link++) {
            int other = ends[next_random() % ends.size()];
            if (other == node || std::count(graph[node].begin(), graph[node].end(), other)) continue;
            graph[node].push_back(other);
            graph[other].push_back(node);
            ends.insert(ends.end(), {node, other});
        }
    for (auto &neighbours : graph) std::sort(neighbours.begin(), neighbours.end());
    return graph;
}

static void addPathsFrom(const Graph &graph, int source, std::vector<double> &centrality) {
    std::vector<int> distance(graph.size(), -1), order{source};
    std::vector<double> paths(graph.size()), share(graph.size());
    distance[source] = 0, paths[source] = 1;
    for (size_t next = 0; next < order.size(); next++) {
        int node = order[next];
        for (int other : graph[node]) {
            if (distance[other] < 0) distance[other] = distance[node] + 1, order.push_back(other);
            if (distance[other] == distance[node] + 1) paths[other] += paths[node];
        }
    }
    for (auto node = order.rbegin(); *node != source; ++node) {
        for (int other : graph[*node])
            if (distance[other] + 1 == distance[*node]) share[other] += paths[other] / paths[*node] * (1 + share[*node]);
        centrality[*node] += share[*node];
    }
}

static long triangles(const Graph &graph) {
    long count = 0;
    std::vector<int> common;
    for (const auto &neighbours : graph)
        for (int other : neighbours) {
            common.clear();
            std::set_intersection(neighbours.begin(), neighbours.end(), graph[other].begin(), graph[other].end(), std::back_inserter(common));
            count += common.size();
        }
    return count / 6;
}

int main() {
    Graph graph = grow(20000);
    std::vector<double> centrality(graph.size());
    for (int source = 0; source < 20000; source += 170) addPathsFrom(graph, source, centrality);
    std::printf("%.17g %ld\n", std::inner_product(centrality.begin(), centrality.end(), centrality.begin(), 0.0), triangles(graph));
}
