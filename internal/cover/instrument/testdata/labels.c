// calls: pick 10, operands 4, main 1
#include <ctype.h>

static int pick(int n) {                      //= 10
  int r = 0;                                  //= 10
  switch (n) {                                //= 10 [1 1 1 2 1 0 4]
  case 0:
    break;                                    //= 1
  case 1:
    r++;                                      //= 1
  case 2:
    break;                                    //= 2
  case 3:
  case 4:
    break;                                    //= 2
  case 5:
    do {
      do
        r++;                                  //= 4
      while (r % 2);                          //= 4 [2 2]
    } while (r < 4 && n);                     //= 2 [1 1] [1 0]
    break;                                    //= 1
  case 20:
    break;                                    //= 0
  case 6:
  default:
    break;                                    //= 4
  }
  return r;                                   //= 10
}

static int operands(int a, int b, int c) {    //= 4
  int r = (a || b) && c;                      //= 4 [2 2] [1 1] [2 1]
  return r + (a && (b || c));                 //= 4 [2 2] [1 1] [0 1]
}

int main(void) {                              //= 1
  int sum = 0;                                //= 1
  for (int i = 0; i < 10; i++)                //= 11 [10 1]
    sum += pick(i);                           //= 10
  for (int i = 0; i < 4; i++)                 //= 5 [4 1]
    sum += operands(i & 1, i & 2, i > 1);     //= 4
  sum = tolower(sum);                         //= 1
  return sum != 8;                            //= 1
}
