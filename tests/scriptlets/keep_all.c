// Keeps every hit of the tracepoints that -DEVENT names.
#include <perflet.h>

SEC(EVENT)
int keep_all(void* record) {
  return 1;
}
