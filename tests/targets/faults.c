// Arguments that cannot be read, or only just.
#include <string.h>
#include <sys/mman.h>

#include "target.h"

enum { page = 4096 };

struct item {
  long size;
};

CALLED void inspect(int id, const struct item* item) {
  printf("inspect id=%d size=%ld%s\n", id, item ? item->size : 0, item ? "" : " [unread: size]");
}

CALLED void show(const char* text, int is_readable) {
  if (is_readable) {
    printf("show text=\"%s\"\n", text);
  } else {
    puts("show text=\"(fault)\" [unread: text]");
  }
}

CALLED void show_long(const char* text) {
  printf("show_long text=\"%s\"\n", text);
}

int main(void) {
  for (int id = 0; id < 50; ++id) inspect(id, id % 3 == 0 ? NULL : &(struct item){id * 10});

  char* pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* hole = pages + 2 * page;
  munmap(hole, page);

  show(strcpy(hole - sizeof("at the edge"), "at the edge"), 1);
  show(hole - 1, 1);
  show(strcpy(pages + page - 4, "across two pages"), 1);
  show(hole, 0);
  show(NULL, 0);

  for (int i = 0; i < 3000; ++i) pages[i] = 'a' + i % 26;
  show_long(pages);
}
