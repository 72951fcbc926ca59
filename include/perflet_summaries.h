// Counters, sums and histograms that perflet prints at the end, timers, and logging. <perflet.h>
// includes this. perflet knows them by the names of their types and variables, so those stay.
// SPDX-License-Identifier: MIT
#ifndef PERFLET_SUMMARIES_H
#define PERFLET_SUMMARIES_H

// For each summary and keyed timer. A histogram takes one for each of its bars.
#ifndef PERFLET_MAX_KEYS
#define PERFLET_MAX_KEYS 16384
#endif

// These declare a summary. After the name come up to four parts of its key, as in `u32 pid`.
#define PERFLET_COUNTER(name, ...) PERFLET_SUMMARY(perflet_counter, name, __VA_ARGS__)
#define PERFLET_SUM(name, ...) PERFLET_SUMMARY(perflet_sum, name, __VA_ARGS__)
#define PERFLET_TIME_SUM(name, ...) PERFLET_SUMMARY(perflet_time_sum, name, __VA_ARGS__)
#define PERFLET_HISTOGRAM(name, ...) PERFLET_SUMMARY(perflet_histogram, name, __VA_ARGS__)
#define PERFLET_TIME_HISTOGRAM(name, ...) PERFLET_SUMMARY(perflet_time_histogram, name, __VA_ARGS__)

// These add to one. The parts of the key come last.
#define perflet_count(name, ...) PERFLET_ACCUMULATE(name, 1, 0, __VA_ARGS__)
#define perflet_add(name, amount, ...) PERFLET_ACCUMULATE(name, amount, 0, __VA_ARGS__)
#define perflet_observe(name, value, ...) \
  PERFLET_ACCUMULATE(name, 1, perflet_bar(value), __VA_ARGS__)

// Parts of keys that are printed by name, as enumerations are too.
typedef int perflet_errno;
typedef int perflet_syscall;

typedef struct {
  char text[16];
} perflet_name;

// Unless it is aligned, clang copies one by spreading its bytes over the stack, eight times as
// wide. A function's result must not be, since it is written straight into a packed key.
struct perflet_unaligned_text {
  char text[128];
};
typedef struct perflet_unaligned_text __attribute__((aligned(8))) perflet_text;

static __always_inline perflet_name perflet_comm(void) {
  perflet_name name = {};
  bpf_get_current_comm(name.text, sizeof name.text);
  return name;
}

// For a string in the kernel, a probe's text argument included, or in the current process.
static __always_inline struct perflet_unaligned_text perflet_text_at(const void* address) {
  struct perflet_unaligned_text copy = {};
  const long size = (long)address < 0
                        ? bpf_probe_read_kernel_str(copy.text, sizeof copy.text, address)
                        : bpf_probe_read_user_str(copy.text, sizeof copy.text, address);
  if (size < 0) __builtin_memcpy(copy.text, "(fault)", sizeof "(fault)");
  return copy;
}

// One time for each thread. perflet_stop gives the nanoseconds since perflet_start, or else 0.
#define PERFLET_TIMER(name)                  \
  struct {                                   \
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE); \
    __uint(map_flags, BPF_F_NO_PREALLOC);    \
    __type(key, int);                        \
    __type(value, u64);                      \
  } name SEC(".maps");                       \
  u64 perflet_dropped_##name
#define perflet_start(name) perflet_start_thread(&name, &perflet_dropped_##name)
#define perflet_stop(name) perflet_stop_thread(&name)

// The same for each value of a 64-bit key, for what starts in one task and ends in another.
#define PERFLET_KEYED_TIMER(name) PERFLET_TABLE(name, u64, u64)
#define perflet_start_for(name, key) perflet_start_key(&name, key, &perflet_dropped_##name)
#define perflet_stop_for(name, key) perflet_stop_key(&name, key)

// Prints on perflet's standard output. perflet defines the first macro for a scriptlet that uses
// it.
#ifdef PERFLET_WITH_LOG
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 8 << 20);
} perflet_log SEC(".maps");
u64 perflet_dropped_perflet_log;

#define perflet_printf(format, ...)                                                   \
  do {                                                                                \
    char* perflet_line = bpf_ringbuf_reserve(&perflet_log, 512, 0);                   \
    if (perflet_line && BPF_SNPRINTF(perflet_line, 512, format, ##__VA_ARGS__) > 0) { \
      bpf_ringbuf_submit(perflet_line, BPF_RB_NO_WAKEUP);                             \
      break;                                                                          \
    }                                                                                 \
    if (perflet_line) bpf_ringbuf_discard(perflet_line, BPF_RB_NO_WAKEUP);            \
    __sync_fetch_and_add(&perflet_dropped_perflet_log, 1);                            \
  } while (0)
#endif

// The rest serves the macros above.

typedef s64 perflet_counter;
typedef s64 perflet_sum;
typedef s64 perflet_time_sum;
typedef s64 perflet_histogram;
typedef s64 perflet_time_histogram;

#define PERFLET_TABLE(name, key_type, value_type) \
  struct {                                        \
    __uint(type, BPF_MAP_TYPE_HASH);              \
    __uint(max_entries, PERFLET_MAX_KEYS);        \
    __type(key, key_type);                        \
    __type(value, value_type);                    \
  } name SEC(".maps");                            \
  u64 perflet_dropped_##name

#define PERFLET_MEMBERS(a, b, c, d, ...) \
  a;                                     \
  b;                                     \
  c;                                     \
  d;

// Packed, since padding would be a part of the key.
#define PERFLET_SUMMARY(kind, name, ...)              \
  struct __attribute__((packed)) perflet_key_##name { \
    PERFLET_MEMBERS(__VA_ARGS__, , , , )              \
    u8 perflet_bar;                                   \
  };                                                  \
  PERFLET_TABLE(name, struct perflet_key_##name, kind)

#define PERFLET_ACCUMULATE(name, amount, bar, ...)                                     \
  do {                                                                                 \
    struct perflet_key_##name perflet_key __attribute__((aligned(8))) = {__VA_ARGS__}; \
    perflet_key.perflet_bar = bar;                                                     \
    perflet_accumulate(&name, &perflet_key, amount, &perflet_dropped_##name);          \
  } while (0)

// If two CPUs find a key absent, one adds it, and both then find the same value.
static __always_inline void perflet_accumulate(void* map, const void* key, s64 amount,
                                               u64* dropped) {
  s64* total = bpf_map_lookup_elem(map, key);
  if (!total) {
    const s64 zero = 0;
    bpf_map_update_elem(map, key, &zero, BPF_NOEXIST);
    total = bpf_map_lookup_elem(map, key);
  }
  if (total) {
    __sync_fetch_and_add(total, amount);
  } else {
    __sync_fetch_and_add(dropped, 1);
  }
}

// The number of bits that the value needs, which is 64 for a negative one. It has no branches for
// the verifier to follow.
static __always_inline u8 perflet_bar(u64 value) {
  for (int shift = 1; shift < 64; shift *= 2) value |= value >> shift;
  value -= value >> 1 & 0x5555555555555555;
  value = (value & 0x3333333333333333) + (value >> 2 & 0x3333333333333333);
  return ((value + (value >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static __always_inline u64 perflet_since(u64 start) {
  const u64 elapsed = bpf_ktime_get_ns() - start;
  return start == 0 ? 0 : elapsed + (elapsed == 0);
}

static __always_inline void perflet_start_thread(void* map, u64* dropped) {
  u64* start =
      bpf_task_storage_get(map, bpf_get_current_task_btf(), 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (start) {
    *start = bpf_ktime_get_ns();
  } else {
    __sync_fetch_and_add(dropped, 1);
  }
}

static __always_inline u64 perflet_stop_thread(void* map) {
  u64* start = bpf_task_storage_get(map, bpf_get_current_task_btf(), 0, 0);
  if (!start) return 0;
  const u64 elapsed = perflet_since(*start);
  *start = 0;
  return elapsed;
}

static __always_inline void perflet_start_key(void* map, u64 key, u64* dropped) {
  const u64 start = bpf_ktime_get_ns();
  if (bpf_map_update_elem(map, &key, &start, BPF_ANY) != 0) __sync_fetch_and_add(dropped, 1);
}

static __always_inline u64 perflet_stop_key(void* map, u64 key) {
  const u64* start = bpf_map_lookup_elem(map, &key);
  if (!start) return 0;
  const u64 elapsed = perflet_since(*start);
  bpf_map_delete_elem(map, &key);
  return elapsed;
}

#endif
