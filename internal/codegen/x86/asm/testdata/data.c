#include <stdio.h>

extern const struct { int near[2]; long far; } relative;
extern const char *const pointers[2];
extern char zeros[1 << 30];
extern int __start_list[], far_alias;
int store(void);

int overridden = 2;
__attribute__((common)) int merged;

int main(void) {
  const char *base = (const char *)&relative;
  char *volatile aligned = zeros;
  printf("%s %s %s %s\n", base + relative.near[0], base + relative.near[1], base + relative.far, pointers[0]);
  printf("%d %d %ld\n", pointers[1] == NULL, zeros[sizeof zeros - 1], (long)aligned % 4096);
  int kept = store();
  printf("%d %d %d %d %d\n", kept, merged, __start_list[0], __start_list[1], far_alias);
}
