// Awkward signatures and types in C++. Each `probe:` comment is a probe that the tests set.
#include <string>
#include <string_view>

#include "target.h"

struct Empty {};

struct Request {
  int id;
  long len;
  std::string path;
};

// It is small, but its destructor makes callers pass it by address.
struct Owner {
  ~Owner() { opaque(handle); }
  int handle;
};

enum class State : signed char { Closed = -3, Open = 4 };

// probe: after_classes owner.handle state wanted
CALLED void after_classes(Empty, double, Owner owner, State state, int wanted) {
  printf("after_classes handle=%d state=%d wanted=%d\n", owner.handle, int(state), wanted);
}

// The place for the result is a hidden first argument.
// probe: after_result wanted
CALLED Request after_result(int wanted) {
  printf("after_result wanted=%d\n", wanted);
  return {wanted, 0, {}};
}

// probe: references r.len r.path count moved
CALLED void references(const Request& r, int& count, long&& moved) {
  printf("references len=%ld path=\"%s\" count=%d moved=%ld\n", r.len, r.path.c_str(), count,
         moved);
}

// probe: strings copied shared view
CALLED void strings(std::string copied, const std::string& shared, std::string_view view) {
  printf("strings copied=\"%s\" shared=\"%s\" view=\"%.*s\"\n", copied.c_str(), shared.c_str(),
         int(view.size()), view.data());
}

namespace net {

int limit = 64;

struct Named {
  long name_id = 0;
};

struct Counted {
  int uses = 0;
};

class Server : public Named, public Counted {
 public:
  explicit Server(short port) : port_(port) {}

  // probe: net::Server::handle this this->port_ uses this->name_id r.id net::limit
  CALLED void handle(const Request& r) const {
    printf("handle this=%p port_=%d uses=%d name_id=%ld id=%d limit=%d\n", this, port_, uses,
           name_id, r.id, limit);
  }

 private:
  short port_;
};

}  // namespace net

struct Stream {
  long position = 0;
};

struct Input : virtual Stream {
  int unread = 0;
};

struct Output : virtual Stream {
  long unwritten[3] = {};
};

struct Duplex : Input, Output {};

// How far `position` is from the start of an Input depends on what the Input is part of.
// probe: virtual_base input.position input.unread
CALLED void virtual_base(const Input& input) {
  printf("virtual_base position=%ld unread=%d\n", input.position, input.unread);
}

// probe: overloaded n
CALLED void overloaded(int n) {
  printf("overloaded n=%d\n", n);
}

CALLED void overloaded(double, const char*, int n) {
  printf("overloaded n=%d\n", n);
}

// probe: generic n
template <typename Before>
CALLED void generic(Before, long n) {
  printf("generic n=%ld\n", n);
}

namespace {

// probe: anonymous n
CALLED void anonymous(int n) {
  printf("anonymous n=%d\n", n);
}

}  // namespace

// The optimiser may change how this one is called.
// probe: internal n
static __attribute__((noinline)) void internal(long, int n) {
  printf("internal n=%d\n", n);
}

static void pass_objects(int seed) {
  after_classes({}, 0.5, Owner{seed * 2}, seed % 2 ? State::Closed : State::Open, -seed);
  after_result(seed + 10);

  const std::string brief = "no. " + std::to_string(seed);
  const std::string lengthy = brief + ", too long to be kept inside the string object";
  const Request request{seed, 4096L * seed, seed % 2 ? brief : lengthy};
  references(request, seed, -7L * seed);
  strings(brief, lengthy, std::string_view(lengthy).substr(4, 11));
  strings(lengthy, brief, "");

  net::Server server(8000 + seed);
  server.uses = seed * 3;
  server.name_id = -seed;
  net::limit += seed;
  server.handle(request);

  Input input;
  input.position = seed * 11;
  virtual_base(input);

  Duplex duplex;
  duplex.position = seed * 13;
  duplex.unread = seed;
  virtual_base(duplex);
}

static void calls(int seed) {
  pass_objects(seed);

  overloaded(seed);
  overloaded(1.5, "", -seed);
  generic(2.5f, seed * 2);
  generic('c', seed * 3);
  anonymous(seed * 4);
  internal(0, seed * 5);
}

int main(int argc, char** argv) {
  return run_with_seeds(calls, argc, argv);
}
