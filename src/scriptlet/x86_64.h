#pragma once

#include <array>

namespace perflet::scriptlet {

// What makes libbpf's, the kernel's and libc's headers describe this machine to a compiler whose
// target is BPF.
constexpr std::array architecture_flags{"-D__TARGET_ARCH_x86", "-D__x86_64__",
                                        "-idirafter/usr/include/x86_64-linux-gnu"};

}  // namespace perflet::scriptlet
