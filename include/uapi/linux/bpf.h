// The name under which scriptlets once found this header in the kernel's source tree.
// SPDX-License-Identifier: MIT
#include <linux/bpf.h>
