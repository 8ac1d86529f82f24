#include <stdio.h>
int main(int argc, char **argv) { return argc != 3 || !fopen(argv[2], MODE); }
