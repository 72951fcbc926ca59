// No event, and no map.
#include <perflet.h>
#include <stdio.h>

SEC("perfhook:test")
void greet(void* ctx) {
  puts("hello");
}

SEC("perfhook:record_end")
void end(void* ctx) {
  puts("end");
}
