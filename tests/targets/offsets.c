// A struct that probes read by its offsets, as they must where there is no debug information.
#include "target.h"

struct node {
  long id;
  int low, high;
  char name[8];
  const char* path;
  struct node* next;
};

CALLED void visit(struct node* node, long* end) {
  printf("visit a=%ld b=%d c=\"%s\" d=\"%s\" e=%d f=%ld g=%d h=%ld i=%ld j=%ld\n", node->id,
         node->high, node->name, node->path, node->next->low, end[-1], node->high, end[-2],
         node->next->id, node->high * end[-1]);
}

int main(void) {
  struct node last = {.id = 7, .low = -8};
  struct node first = {1, 2, -3, "first", "/a/path", &last};
  long numbers[] = {40, 50};
  visit(&first, numbers + 2);
}
