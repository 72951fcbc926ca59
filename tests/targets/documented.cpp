// Stands in for the programs that the docs record, with the functions that they probe.
//
//   server           handles a few requests
//   server forever   goes on until it is killed
#include <unistd.h>

#include <ctime>

struct request {
  long len;
  int kind;
};

void work(long microseconds) {
  for (const clock_t end = clock() + microseconds; clock() < end;) {
    for (volatile int i = 0; i < 10000;) i = i + 1;
  }
}

struct Server {
  int handle(const request& r);
};

int Server::handle(const request& r) {
  work(r.len);
  return r.kind;
}

extern "C" int handle(const request* req) {
  return Server().handle(*req);
}

extern "C" int handle_request(const request* req) {
  usleep(1000);
  return handle(req);
}

int main(int argc, char**) {
  for (int i = 0; i < 12 || argc > 1; ++i) {
    const request next{.len = 2000L * (i % 6), .kind = i % 3};
    handle_request(&next);
  }
}
