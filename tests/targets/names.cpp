// Functions whose names are alike. Each prints a word of its own, and its argument.
#include "target.h"

struct Request {
  int len;
};

CALLED void handle(const Request& r) {
  printf("handle_one len=%d\n", r.len);
}

CALLED void handle(const Request& r, int) {
  printf("handle_two len=%d\n", r.len);
}

CALLED void handle(double) {}

CALLED void parse(int n) {
  printf("global_parse n=%d\n", n);
}

namespace app::json {

CALLED void parse(int n) {
  printf("json_parse n=%d\n", n);
}

template <typename Number>
CALLED void store(Number, int n) {
  printf("store_%zu n=%d\n", sizeof(Number), n);
}

struct Sized {
  virtual void resize(int) {}
};

struct Closable {
  virtual void close(int) {}
};

// A constructor has two symbols, and a call through the second base passes through a thunk.
struct Document : Sized, Closable {
  CALLED explicit Document(int n) { printf("construct n=%d\n", n); }
  CALLED void close(int n) override { printf("close n=%d\n", n); }
};

}  // namespace app::json

enum class State { Open = 1, Closed = 5 };

CALLED void change(State state, int n) {
  printf("%s state=%d n=%d\n", state == State::Closed ? "closed" : "opened", int(state), n);
}

int main() {
  using namespace app::json;

  handle(Request{1});
  handle(Request{2}, 0);
  handle(0.5);
  ::parse(3);
  app::json::parse(4);
  store(short{}, 5);
  store(long{}, 6);

  Document document(7);
  Closable* volatile closable = &document;
  document.close(8);
  closable->close(9);

  for (int n = 0; n < 6; ++n) change(n % 3 ? State::Open : State::Closed, n);
}
