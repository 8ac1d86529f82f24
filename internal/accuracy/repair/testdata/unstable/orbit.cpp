// Methods, members and std:: overloads: the sag of an arc, and a particle's kinetic energy.
#include <cmath>
#include <cstdio>
#include <vector>

class Arc {
public:
    Arc(double radius, double angle) : radius_(radius), angle_(angle) {}

    double sag() const { return radius_ * (1.0 - std::cos(angle_)); }

private:
    double radius_, angle_;
};

struct Particle {
    double mass, speed;

    double kinetic_energy() const {
        const double beta = this->speed / 299792458.0;
        const double gamma = 1.0 / std::sqrt(1.0 - beta * beta);
        return (gamma - 1.0) * this->mass * 8.987551787368176e16;
    }
};

int main() {
    std::vector<Arc> arcs;
    std::vector<Particle> particles;
    for (int i = 1; i <= 100; i++) {
        arcs.emplace_back(6.371e6, 1e-8 * i);
        particles.push_back({2.0 + i, 3.0 * i});
    }
    double sag = 0, energy = 0;
    for (const Arc &arc : arcs) sag += arc.sag();
    for (const auto &p : particles) energy += p.kinetic_energy();
    std::printf("%.17g\n%.17g\n", sag, energy);
}
