// Constructs that make clang write rare IR. It is read, not run.

struct Base {
  virtual ~Base() {}
  virtual int value(int) const = 0;
};
struct Other {
  virtual void touch();
  long data[3];
};
struct Derived : virtual Base, Other {
  int value(int x) const override { return x; }
  void touch() override;
};
void Derived::touch() { throw *this; }

template <class T> struct Registered { static Derived instance; };
template <class T> Derived Registered<T>::instance;
thread_local Derived per_thread;

int dispatch(Base &base, int (Base::*method)(int) const, int n) {
  static Derived once;
  try {
    Derived *many = new Derived[n];
    dynamic_cast<Other &>(base).touch();
    delete[] many;
  } catch (const Base &caught) {
    return caught.value(n);
  } catch (...) {
    throw;
  }
  return (base.*method)(Registered<int>::instance.data[0] + per_thread.data[1]);
}

void silent(Other &other) noexcept { other.touch(); }
