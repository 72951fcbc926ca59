// libbpf 1.0 dropped this type, and many scriptlets define their own. perflet includes this file
// in those that use it and do not.
// SPDX-License-Identifier: MIT
struct bpf_map_def {
  unsigned int type;
  unsigned int key_size;
  unsigned int value_size;
  unsigned int max_entries;
  unsigned int map_flags;
};
