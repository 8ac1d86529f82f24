// calls: step 4000000, work 40, farewell 40, wide 1, main 1
#include <pthread.h>

static pthread_key_t key;

__attribute__((noinline)) static int step(int i) { return i % 4 == 0 ? i : -i; } //= 4000000 [1000000 3000000]
static void farewell(void *unused) {}         //= 40

static void *work(void *unused) {             //= 40
  pthread_setspecific(key, &key);             //= 40
  long sum = 0;                               //= 40
  for (int i = 0; i < 100000; i++)            //= 4000040 [4000000 40]
    sum += step(i);                           //= 4000000
  return (void *)sum;                         //= 40
}

static void wide(void) {                      //= 1
#ifdef __OPTIMIZE__
  for (long i = 0; i < 5000000000; i++) {}    //= 5000000001 [5000000000 1] if optimized
#endif
}

int main(void) {                              //= 1
  pthread_key_create(&key, farewell);         //= 1
  for (int round = 0; round < 5; round++) {   //= 6 [5 1]
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)               //= 45 [40 5]
      pthread_create(&threads[i], 0, work, 0); //= 40
    for (int i = 0; i < 8; i++)               //= 45 [40 5]
      pthread_join(threads[i], 0);            //= 40
  }
  int thirds = 0;                             //= 1
#pragma omp parallel for num_threads(4) reduction(+ : thirds)
  for (int i = 0; i < 3000; i++)              //= 3004
    if (i % 3 == 0)                           //= 3000 [1000 2000]
      thirds++;                               //= 1000
  wide();                                     //= 1
}
