// The source of the ELF files in elf_names/. Without libc they are small enough to mutate well.
#include <sys/sdt.h>

enum state { opened, closed };

struct request {
  long len;
  const char* path;
  enum state state : 2;
  union {
    short parts[2];
    float weight;
  };
  struct request* next;
};

extern long imported(long);
long total;

static inline long scaled(long n, int by) {
  return imported(n * by);
}

__attribute__((noinline)) long handle(const struct request* req, int id, double ratio) {
  long sum = 0;
  for (; req != 0; req = req->next) {
    sum += scaled(req->len, id);
  }
  STAP_PROBE3(shop, sale, sum, -5, total);
  total += sum;
  return ratio > 1 ? imported(sum) : sum;
}

long serve(struct request req) {
  return handle(&req, 3, 0.5) + scaled(req.len, 2);
}
