#include <cstdio>

// Each of these calls its argument.
extern "C" int passes(void (*)()), catches(void (*)()), catches_all(void (*)());
extern "C" int cleans_up(void (*)()), filters(void (*)()), uncovered(void (*)());

static void attempt(int (*function)(void (*)())) {
  void (*throwers[])() = {[] {}, [] { throw 1; }, [] { throw 1.0; }, [] { throw 'c'; }};
  for (auto thrower : throwers) {
    try {
      std::printf("%d ", function(thrower));
    } catch (...) {
      std::printf("thrown ");
    }
  }
  std::puts("|");
}

int main() {
  int (*functions[])(void (*)()) = {passes, catches, catches_all, cleans_up, filters, uncovered};
  for (auto function : functions) attempt(function);
}
