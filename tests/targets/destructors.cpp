// Each constructor and destructor here has several forms in the object code.
#include <cstdio>

static volatile long sink;

struct Base {
  virtual ~Base() = default;
};

struct Deleted : Base {
  ~Deleted() override { sink = value; }
  int value = 7;
};

struct Shared {
  int unused = 0;
};

struct Diamond : virtual Shared {
  Diamond() { sink = 1; }
  ~Diamond() { sink = 2; }
};

int main() {
  constexpr int count = 10;
  for (int i = 0; i < count; ++i) {
    Base* volatile object = new Deleted;
    delete object;
    const Diamond diamond;
  }
  std::printf("%d\n", count);
}
