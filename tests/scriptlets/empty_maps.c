// Both kinds of map section, with nothing in them.
asm(".section maps, \"aw\"\n.section .maps, \"aw\"\n.text");

__attribute__((section("syscalls:sys_enter_epoll_pwait"))) int keep_all(void* record) {
  return 1;
}
