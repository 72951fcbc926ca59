// Everything that a scriptlet needs: SEC, the map macros, the kernel's BPF functions and
// constants, errno values and short integer types.
// SPDX-License-Identifier: MIT
#ifndef PERFLET_H
#define PERFLET_H

// <vmlinux.h> and <linux/bpf.h> define the same types, so a file gets one or the other. perflet
// defines this macro for a scriptlet that asks for <vmlinux.h>, wherever it does so.
#if defined(PERFLET_WITH_VMLINUX) && !defined(__VMLINUX_H__)
#include <vmlinux.h>
#endif

#ifndef __VMLINUX_H__
#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef int pid_t;
#endif

#include <asm/errno.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <perflet_sample.h>
#include <perflet_summaries.h>

// What a program on syscalls:sys_enter_* or raw_syscalls:sys_enter receives. Read only as many
// arguments as the system call has.
struct perflet_sys_enter {
  u64 reserved;
  int nr;
  unsigned long args[6];
};

// What a program on syscalls:sys_exit_* or raw_syscalls:sys_exit receives.
struct perflet_sys_exit {
  u64 reserved;
  int nr;
  long ret;
};

// Whether a thread is one of those being recorded. `tid` is the kernel's own id, as tracepoints
// and bpf_get_current_pid_tgid() give it.
static int (*const perflet_recorded)(u32 tid) = (void*)0x70666c01;

// What a program on a probe receives first. A file that uses its members is given <vmlinux.h>.
struct pt_regs;

// The same for a program on a sampling event. It has `regs`, `sample_period` and `addr`.
struct bpf_perf_event_data;

// The bytes that can be read of a probe's text argument. A NUL is always among them.
#define PERFLET_TEXT_SIZE 1024

// A probe's arguments by name: a number, text, and whether reading it failed.
#define perflet_arg(name) PERFLET_BY_NAME(long, 0x71, #name)
#define perflet_str(name) PERFLET_BY_NAME(const char*, 0x72, #name)
#define perflet_unread(name) PERFLET_BY_NAME(long, 0x73, #name)

// Whether a text argument is the same as a string literal.
#define perflet_equal(text, literal) perflet_same_bytes(text, "" literal, sizeof(literal))

// A call whose number says what is wanted and of which name. perflet replaces it when loading.
#define PERFLET_BY_NAME(type, what, name) ((type (*)(void))PERFLET_CALL_NUMBER(what, name))()
#define PERFLET_CALL_NUMBER(what, name) \
  ((long)(what) << 24 | perflet_name_hash(name, sizeof(name) - 1))

// FNV-1a, cut to 24 bits. The compiler reduces it to a constant.
static __always_inline u32 perflet_name_hash(const char* name, int length) {
  u32 hash = 2166136261U;
#pragma clang loop unroll(full)
  for (int i = 0; i < length; ++i) hash = (hash ^ (u8)name[i]) * 16777619U;
  return hash & 0xffffff;
}

static __always_inline bool perflet_same_bytes(const char* one, const char* other, int size) {
  u8 difference = 0;
#pragma clang loop unroll(full)
  for (int i = 0; i < size; ++i) difference |= one[i] ^ other[i];
  return difference == 0;
}

// For native hooks. `ctx` is the hook's first parameter, and `map` is a map's address. The results
// are 0 or a negative errno, but for jit_helper__map_get, which opens what has been pinned.
//
// Values are copied. That of a per-CPU map is the sum over all CPUs, unless one is named.
#ifndef PERFLET_WITH_OWN_PROTOTYPES
int jit_helper__map_lookup_elem(void* ctx, void* map, void* key, void* value);
int jit_helper__map_update_elem(void* ctx, void* map, void* key, void* value, u64 flags);
int jit_helper__map_delete_elem(void* ctx, void* map, void* key);
int jit_helper__map_get_next_key(void* ctx, void* map, void* key, void* next_key);
int jit_helper__map_lookup_percpu_elem(void* ctx, void* map, void* key, void* value, int cpu);
int jit_helper__map_update_percpu_elem(void* ctx, void* map, void* key, void* value, u64 flags,
                                       int cpu);
int jit_helper__map_pin(void* ctx, void* map, const char* path);
int jit_helper__map_get(const char* path);
#endif

#endif
