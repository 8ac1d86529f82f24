// What the generated C++ programs are written in. Constructors, destructors
// and values go into a trace, and any step may be the one that throws.
extern "C" int printf(const char *, ...);

static unsigned long trace;
static int alive, fuse, steps;

inline unsigned observe(unsigned x) {
  trace = (trace ^ trace >> 31 ^ x) * 0x9e3779b97f4a7c15 + 1;
  return x;
}

struct Fuse {};

// Past its budget every step throws, so that no run is long.
inline void step() {
  if (++steps == fuse || steps > 300) throw Fuse{};
}

struct Small {
  unsigned char low;
  unsigned high : 20;
  unsigned value() const { return low + high; }
  void add(unsigned n) { low += n, high += 3 * n + 1; }
};

struct Mixed {
  float real;
  unsigned short count;
  double half;
  unsigned value() const { return unsigned(real + 2 * half) + count; }
  void add(unsigned n) { real = n % 64, count += n, half = count / 2.0; }
};

struct Large {
  unsigned items[11];
  unsigned value() const { return items[0] + items[items[1] % 11] + items[10]; }
  void add(unsigned n) { for (unsigned &item : items) item += n++; }
};

struct alignas(64) Aligned : Small {
  unsigned value() const { return Small::value() + (unsigned long)this % 64; }
};

struct Traced {
  unsigned id = 0;
  Traced() { step(), alive++; }
  Traced(const Traced &other) : id(observe(other.id)) { step(), alive++; }
  Traced(Traced &&other) noexcept : id(other.id) { other.id = 1, alive++; }
  Traced &operator=(const Traced &other) { return step(), id = other.id, *this; }
  ~Traced() { observe(~id), alive--; }
  unsigned value() const { return id; }
  void add(unsigned n) { id += n; }
};

// It must never be moved without its constructor knowing.
struct CopyOnly : Small {
  const CopyOnly *self = this;
  CopyOnly() : Small() {}
  CopyOnly(const CopyOnly &other) : Small(other) {}
  CopyOnly &operator=(const CopyOnly &other) { return Small::operator=(other), *this; }
  unsigned value() const { return Small::value() + (self == this); }
};

struct Owner {
  Traced *owned = new Traced;
  Owner() = default;
  Owner(const Owner &other) : owned(new Traced(*other.owned)) {}
  Owner &operator=(const Owner &other) { return *owned = *other.owned, *this; }
  ~Owner() { delete owned; }
  unsigned value() const { return owned->value(); }
  void add(unsigned n) { owned->add(n); }
};

struct Base {
  virtual ~Base() { observe(7); }
  virtual unsigned value() const { return 5; }
};

struct Derived : Owner, virtual Base {
  Traced extra;
  unsigned value() const override { return Owner::value() + extra.value(); }
};

template <class T> T make(unsigned n) {
  T made{};
  made.add(n);
  return made;
}

template <class T> unsigned on_heap(unsigned n) {
  struct Holder { T *held; ~Holder() { delete held; } } holder{new T(make<T>(n))};
  return step(), holder.held->value();
}

template <class T> unsigned in_array(unsigned n) {
  T items[3] = {make<T>(n), make<T>(n + 1)};
  return items[n % 3].value();
}

template <class F> struct Finally {
  F action;
  ~Finally() { action(); }
};
template <class F> Finally(F) -> Finally<F>;

inline void attempt(unsigned (*body)(unsigned)) {
  for (unsigned n = 0; n < 40; n++) {
    steps = 0, fuse = n % 2 ? n : -1;
    try {
      observe(body(n));
    } catch (const Base &e) {
      observe(e.value());
    } catch (...) {
      observe(steps);
    }
  }
  printf("%lx, %d alive\n", trace, alive);
}
