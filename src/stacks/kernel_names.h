#pragma once

#include <memory>

#include "binary/kallsyms.h"
#include "stacks/elf_names.h"
#include "stacks/kernel_lists.h"

// Finds the symbols of the kernel that was recorded, and of its modules.
namespace perflet::stacks {

// A source of names, and what to add to a recorded address to get one of its own.
struct ListedNames {
  binary::KallsymsTable table;
  u64 shift = 0;
  Mapping text;  // If the table's names are in no KernelList.
};

struct LinkedNames {
  std::unique_ptr<ElfNames> names;
  u64 shift = 0;
};

// From a kallsyms. The table is empty if there is none that is known to be right.
ListedNames find_kernel_list(const Origin& origin, const FileSearch& search,
                             const KernelLists& lists);

// From a vmlinux or a .ko. Null if there is none of the recorded build.
LinkedNames find_kernel_file(const Origin& origin, const FileSearch& search);

// Why neither was found.
Lack kernel_lack(const Origin& origin, const FileSearch& search, const KernelLists& lists);

}  // namespace perflet::stacks
