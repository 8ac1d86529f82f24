#include <pthread.h>
#include <stdio.h>

int bump(void);
void set_outside(void);

static void *other(void *unused) {
  printf("%d ", bump());
  return unused;
}

int main(void) {
  pthread_t thread;
  set_outside();
  printf("%d ", bump());
  pthread_create(&thread, NULL, other, NULL);
  pthread_join(thread, NULL);
  printf("%d\n", bump());
}
