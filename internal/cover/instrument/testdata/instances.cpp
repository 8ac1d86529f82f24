// calls: _Z4sizeIiEiT_ 1, _Z4sizeIdEiT_ 1, _Z4sizeIfEiT_ 1, _Z4sizeIcEiT_ 1, _Z4sizeIPiEiT_ 1, _Z4sizeI3BigEiT_ 1,
// calls: _ZNK3BigneEi 1, _ZNK3BigcvbEv 2, main 1
struct Big {
  bool operator!=(int) const { return true; }     //= 1
  explicit operator bool() const { return true; } //= 2
};

// Whatever its type makes of a condition, it is one decision.
template <class T> int size(T v) {                //= 6
  int n = 0;                                      //= 6
  if (v != 0)                                     //= 6 [4 2]
    n++;                                          //= 4
  if (v)                                          //= 6 [4 2]
    n++;                                          //= 4
  if (n < 5 && v)                                 //= 6 [6 0] [4 2]
    n--;                                          //= 4
  return n;                                       //= 6
}

int main() {                                      //= 1
  return size(1) + size(2.0) + size(0.0f) + size('a') + size<int *>(nullptr) + size(Big()) != 4; //= 1
}
