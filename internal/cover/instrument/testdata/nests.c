// calls: row 240, sweep 2, main 1
int size = 16;
double a[16][16], b[16][16];

static double *row(int i) { return a[i]; }    //= 240

static void sweep(void) {                     //= 2
  for (int i = 0; i < size; i++)              //= 34 [32 2]
    for (int j = 0; j < i; j++) {             //= 272 [240 32]
      double sum = row(i)[j];                 //= 240
      for (int k = j; k < i; k++)             //= 1600 [1360 240]
        sum += b[i][k] * b[k][j];             //= 1360
      if (j == 0)                             //= 240 [30 210]
        sum = 1;                              //= 30
      if (sum > 0 && b[i][j] == 0)            //= 240 [30 210] [30 0]
        for (int k = 0; k < 2; k++)           //= 90 [60 30]
          a[j][i] += sum;                     //= 60
    }
}

int main(void) {                              //= 1
  sweep();                                    //= 1
  sweep();                                    //= 1
  return a[0][1] != 4;                        //= 1
}
