// The functions that a hook in a section "UBPF;NAME" can call.
// SPDX-License-Identifier: MIT
//
// Many files declare these themselves, as externs or as pointers to their numbers. So perflet
// defines PERFLET_WITH_UBPF only for a file that does not compile without them.
#if defined(PERFLET_WITH_UBPF) && !defined(PERFLET_UBPF_H)
#define PERFLET_UBPF_H

static int (*const ubpf_memcmp)(const void* a, const void* b, unsigned size) = (void*)1;
static void (*const ubpf_memcpy)(void* to, const void* from, unsigned size) = (void*)2;
static int (*const ubpf_strcmp)(const char* a, const char* b) = (void*)3;

// Takes at most four values, since a call has five registers.
static int (*const ubpf_printf)(const char* format, ...)
    __attribute__((format(printf, 1, 2))) = (void*)4;

// These return 0 or a negative errno. A lookup copies the value out. The key after a null one is
// the first.
static int (*const ubpf_map_lookup_elem)(void* map, const void* key, void* value) = (void*)5;
static int (*const ubpf_map_update_elem)(void* map, const void* key, const void* value,
                                         unsigned long long flags) = (void*)6;
static int (*const ubpf_map_get_next_key)(void* map, const void* key, void* next) = (void*)7;

#endif
