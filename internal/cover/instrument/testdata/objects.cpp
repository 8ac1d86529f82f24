// calls: _ZN5GuardC2Ei 13, _ZN5GuardD2Ev 13, _ZNK5Guard6unusedEv 0, _Z7largestIiET_S0_S0_ 2, _Z7largestIdET_S0_S0_ 1,
// calls: _Z4faili 4, _Z6middlei 4, _Z6scopesi 1, _ZZ4mainENK5LocalclEi 3, main 1
#include <new>

// whet cannot compile this, which is no error as long as it is unused.
inline void refused() { asm goto("" ::::end); end:; }

struct Guard {
  int n;
  Guard(int n) : n(n) {}                      //= 13
  ~Guard() {}                                 //= 13
  int unused() const { return n; }            //= 0
};

struct Implicit {
  Guard first = 1, second = 2;
};

Guard global(3);                              //= 1

template <class T> T largest(T a, T b) {      //= 3
  return a > b ? a : b;                       //= 3 [1 2]
}

void fail(int n) {                            //= 4
  if (n == 1)                                 //= 4 [1 3]
    throw 1;                                  //= 1
  if (n == 2)                                 //= 3 [1 2]
    throw 2.0;                                //= 1
}

int middle(int n) {                           //= 4
  Guard guard(n);                             //= 4
  fail(n);                                    //= 4
  if (n == 0)                                 //= 2 [1 1]
    return 1;                                 //= 1
  return guard.n;                             //= 1
}

void scopes(int n) {                          //= 1
  static Guard once(n);                       //= 1
  if (Guard guard(n); guard.n > 5)            //= 1 [0 1]
    n = guard.n + n;                          //= 0
  for (Guard guard(0); guard.n > 0;)          //= 1 [0 1]
    n = n + n;                                //= 0
  Guard *owned = new Guard(                   //= 1
      n > 0 ? Guard(1).n : 2);                //= 1 [1 0]
  delete owned;                               //= 1
  int values[] = {1, 2, 3};                   //= 1
  for (int value : values)                    //= 4 [3 1]
    n += value;                               //= 3
}

int main() {                                  //= 1
  Implicit implicit;                          //= 1
  for (int i = 0; i < 4; i++) {               //= 5 [4 1]
    try {
      middle(i);                              //= 4
      implicit.first.n++;                     //= 2
    } catch (int) {
      implicit.first.n--;                     //= 1
    } catch (char) {
      return 1;                               //= 0
    } catch (...) {
      Guard guard(i);                         //= 1
    }
  }
  struct Local {
    int operator()(int x) const { return x; } //= 3
  } same;
  scopes(largest(same(1), same(2)) + largest(0, same(1)) + largest(2.0, 1.0)); //= 1
}
