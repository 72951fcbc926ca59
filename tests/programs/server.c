// Handles eight requests, and prints each with its result.
//
//   server           in this process
//   server family    in this process, a child and a grandchild
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum state { STATE_IDLE, STATE_OPEN, STATE_CLOSED = -3 };

struct request {
  long len;
  const char* path;
  enum state state;
  char method[8];
};

struct request requests[] = {
    {100, "/etc/app.conf", STATE_OPEN, "GET"},
    {8192, "/etc/app.conf.old", STATE_CLOSED, "PUT"},
    {4096, "/index.html", STATE_IDLE, "GET"},
    {4097, "/etc/hosts", STATE_OPEN, "POST"},
    {-1, "", STATE_CLOSED, "GET"},
    {1L << 33, "/etc/b.conf", STATE_OPEN, "PUT"},
    {0, "/index.htm", STATE_IDLE, "GETS"},
    {5000, "/index.html", STATE_CLOSED, "GET"},
};

static int handle_request(const struct request* req, int id) {
  const int result = req->state == STATE_CLOSED ? -ENOENT : id * 10;
  printf("handle_request id=%d len=%ld path=\"%s\" state=%d method=\"%s\" retval=%d\n", id,
         req->len, req->path, req->state, req->method, result);
  return result;
}

// A call through this is neither inlined nor specialised.
static int (*volatile handler)(const struct request*, int) = handle_request;

int main(int argc, char** argv) {
  (void)argv;
  for (int generations = argc > 1 ? 2 : 0; generations > 0 && fork() == 0;) --generations;
  wait(nullptr);

  for (size_t id = 0; id < sizeof(requests) / sizeof(*requests); ++id) {
    handler(&requests[id], (int)id);
  }
  return 0;
}
