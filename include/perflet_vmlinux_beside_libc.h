// <vmlinux.h>, with a suffix on those of its types that libc defines differently. CO-RE ignores
// what follows three underscores. perflet includes this first in a scriptlet that has both.
// SPDX-License-Identifier: MIT
#define blkcnt_t blkcnt_t___kernel
#define dev_t dev_t___kernel
#define fd_set fd_set___kernel
#define flock flock___kernel
#define int64_t int64_t___kernel
#define loff_t loff_t___kernel
#define nlink_t nlink_t___kernel
#define sigset_t sigset_t___kernel
#define stat stat___kernel
#define timer_t timer_t___kernel
#define timezone timezone___kernel
#define tm tm___kernel
#define u_int64_t u_int64_t___kernel
#define uint64_t uint64_t___kernel
#define wchar_t wchar_t___kernel

#include <vmlinux.h>

#undef blkcnt_t
#undef dev_t
#undef fd_set
#undef flock
#undef int64_t
#undef loff_t
#undef nlink_t
#undef sigset_t
#undef stat
#undef timer_t
#undef timezone
#undef tm
#undef u_int64_t
#undef uint64_t
#undef wchar_t
