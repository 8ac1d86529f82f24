// calls: unused 0, unused_inline 0, square 6, branches 4, jumps 1, lines 1, vla 1, main 1
#include <stdlib.h>
#define TWICE(x) do { if (x) (x)++; if (x) (x)--; } while (0)
#define LEAVE break

static int unused(int x) { return x ? 1 : x; }                  //= 0 [- -]
static inline int unused_inline(int x) { return x; }            //= 0
__attribute__((const)) static int square(int x) { return x * x; } //= 6

static int branches(int a, int b) {           //= 4
  int r = a > 0 && b > 0;                     //= 4 [3 1] [1 2]
  r += a ? 1 : 2;                             //= 4 [3 1]
  r += b ? square(a) : a;                     //= 4 [1 3]
  if (a == 1 || (a == 2 && !b))               //= 4 [1 3] [1 2] [0 1]
    r++;                                      //= 2
  else if (a == 9)                            //= 2 [0 2]
    r = b > 1 ? b : r;                        //= 0 [- -]
  if (__builtin_expect(!(a && b), 0)) r--;    //= 4 [3 1] [1 2]
  switch (a) {                                //= 4 [2 1 0 1]
  case 0:
  case 1:
    r++;                                      //= 2
  case 2:
    r++;                                      //= 3
    break;                                    //= 3
  case 7:
    return 0;                                 //= 0
  }
  TWICE(b);                                   //= 4 [1 3] [1 3]
  return r;                                   //= 4
}

static void jumps(int n) {                    //= 1
  int i = 0;                                  //= 1
  while (i < n && i != 7) {                   //= 8 [8 0] [7 1]
    if (++i & 1)                              //= 7 [4 3]
      continue;                               //= 4
  }
  do {
    i--;                                      //= 7
  } while (i);                                //= 7 [6 1]
  for (int j = 0;;) {                         //= 3
    if (++j == 3)                             //= 3 [1 2]
      LEAVE;                                  //= 1
  }
  for (i = 0; i < 4; i++)                     //= 5 [4 1]
    if (i > n)                                //= 4 [0 4]
      break;                                  //= 0
  if (n)                                      //= 1 [1 0]
    goto inside;                              //= 1
  for (i = 0; i < 6; i++) {                   //= 2 [1 1]
    n++;                                      //= 1
  inside:
    n--;                                      //= 2
  }
  void *next[] = {&&again, &&done};           //= 1
again:
  goto *next[++i > 8];                        //= 3
done:
  return;                                     //= 1
}

static int lines(int n) {                     //= 1
  int sum = 0;                                //= 1
  for (int i = 0; i < 5; i++) sum += square(i); //= 6 [5 1]
  for (int i = 0; i < 3; i++) for (int j = 0; j < 4; j++) sum++; //= 16 [3 1] [12 3]
  while (1) { if (++sum % 5 == 0) break; }    //= 3 [1 2]
  for (int i = 0;                             //= 1
       i < 2;                                 //= 3 [2 1]
       i++)                                   //= 2
    sum += abs(n                              //= 2 [2 0]
               ? i + n                        //= 2
               : i - n);                      //= 0
  sum++; // LCOV_EXCL_LINE
  if (n > 5) sum++; /* LCOV_EXCL_BR_LINE */   //= 1
  // LCOV_EXCL_BR_START
  if (n > 6)                                  //= 1
    sum++;                                    //= 0
  // LCOV_EXCL_BR_STOP
  return sum;                                 //= 1
}

// LCOV_EXCL_START
int excluded(int x) {
  return x ? x : -x;
}
// LCOV_EXCL_STOP

static void vla(int n) {                      //= 1
  for (int i = 1; i < n; i++) {               //= 3 [2 1]
    int row[i];                               //= 2
    if ((row[0] = i) > 9)                     //= 2 [0 2]
      return;                                 //= 0
  }
}

int main(void) {                              //= 1
  for (int a = 0; a < 4; a++)                 //= 5 [4 1]
    branches(a, a == 3);                      //= 4
  jumps(10), lines(1), vla(3);                //= 1
}
