int main(void) {
  int sum = 0;
  for (int i = 0; i < 3; i++) {
    int j = 0;
    while (j < 4 && sum >= 0)
      sum += j++;
    do sum++;
    while (--j > 2);
  }
  while (1)
    if (++sum > 30)
      break;
  for (int i = 0; i < 10; i++)
    if (i == 4)
      break;
}
