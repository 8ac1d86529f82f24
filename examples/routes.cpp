// Plans journeys on a road map with Dijkstra's algorithm: the standard
// containers, virtual calls, and exceptions that unwind through them.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <queue>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

struct Road {
  int to, length, toll;
};

struct Traveller {
  virtual ~Traveller() = default;
  // A negative cost means that the road is not taken.
  virtual int cost(const Road &road) const = 0;
};

struct Hurried : Traveller {
  int cost(const Road &road) const override { return road.length; }
};

struct Thrifty : Traveller {
  int cost(const Road &road) const override { return road.toll > 5 ? -1 : road.length + 20 * road.toll; }
};

struct NoRoute : std::runtime_error {
  using runtime_error::runtime_error;
};

class Map {
public:
  void connect(const std::string &from, const std::string &to, int length, int toll) {
    int a = intern(from), b = intern(to);
    roads[a].push_back({b, length, toll});
    roads[b].push_back({a, length, toll});
  }

  long journey(const std::string &from, const std::string &to, const Traveller &traveller) const {
    using Entry = std::pair<long, int>;
    const int start = towns.at(from), goal = towns.at(to);
    std::vector<long> best(roads.size(), INT64_MAX);
    std::priority_queue<Entry, std::vector<Entry>, std::greater<Entry>> frontier;
    frontier.emplace(best[start] = 0, start);
    while (!frontier.empty()) {
      const Entry reached = frontier.top();
      frontier.pop();
      if (reached.second == goal)
        return reached.first;
      if (reached.first > best[reached.second])
        continue;
      for (const Road &road : roads[reached.second]) {
        const int cost = traveller.cost(road);
        if (cost >= 0 && reached.first + cost < best[road.to])
          frontier.emplace(best[road.to] = reached.first + cost, road.to);
      }
    }
    throw NoRoute("no route from " + from + " to " + to);
  }

private:
  int intern(const std::string &name) {
    auto found = towns.emplace(name, static_cast<int>(towns.size()));
    roads.resize(towns.size());
    return found.first->second;
  }

  std::unordered_map<std::string, int> towns;
  std::vector<std::vector<Road>> roads;
};

int draw(int bound) {
  static std::uint64_t state = 2;
  state = state * 6364136223846793005u + 1;
  return static_cast<int>((state >> 33) % bound);
}

std::string town(int x, int y) { return std::to_string(x) + "/" + std::to_string(y); }

// Some of these lie just off the map.
std::string anyTown(int side) {
  const int x = draw(side + 3);
  return town(x, draw(side));
}

} // namespace

int main() {
  constexpr int side = 120;
  Map map;
  for (int x = 0; x < side; x++)
    for (int y = 0; y < side; y++)
      for (const std::string &neighbour : {town(x + 1, y), town(x, y + 1)}) {
        const int length = 10 + draw(90);
        map.connect(town(x, y), neighbour, length, draw(10));
      }

  std::map<std::string, std::unique_ptr<Traveller>> travellers;
  travellers["hurried"] = std::make_unique<Hurried>();
  travellers["thrifty"] = std::make_unique<Thrifty>();
  for (const auto &traveller : travellers) {
    std::vector<long> costs;
    std::string stranded = "none";
    int unknown = 0;
    for (int trip = 0; trip < 250; trip++) {
      const std::string from = anyTown(side), to = anyTown(side);
      try {
        costs.push_back(map.journey(from, to, *traveller.second));
      } catch (const NoRoute &failure) {
        stranded = failure.what();
      } catch (const std::out_of_range &) {
        unknown++;
      }
    }
    std::sort(costs.begin(), costs.end());
    std::cout << traveller.first << ": " << costs.size() << " journeys, median cost " << costs[costs.size() / 2] << ", "
              << unknown << " off the map, last failure: " << stranded << '\n';
  }
}
