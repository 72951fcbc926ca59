#include "listing/kernel_functions.h"

#include <map>
#include <set>

#include "base/log.h"
#include "binary/kernel_types.h"
#include "kernel/probe_definitions.h"
#include "listing/parameters.h"
#include "probe/running_kernel.h"

namespace perflet::listing {
namespace {

using binary::KernelTypes;
using kernel::ProbeDefinitions;

// Only tracefs tells, and the listing needs no privilege for that.
void warn_if_no_kprobes() {
  std::optional<kernel::Tracefs> tracefs;
  try {
    ProbeDefinitions::require(ProbeDefinitions::Kind::kprobe, tracefs.emplace());
  } catch (const Error& error) {
    if (tracefs) log::warning("{}", error.what());
  }
}

// Every module would fail for the same reason as the first.
std::optional<KernelTypes> types_of(std::string_view module, bool is_first) {
  try {
    return KernelTypes(std::string(module));
  } catch (const Error& error) {
    if (is_first) log::warning("only names are known: {}", error.what());
    return std::nullopt;
  }
}

Item describe(std::string_view name, std::string_view module,
              const std::optional<KernelTypes>& types, bool with_members) {
  Item item{std::string(name)};
  if (!module.empty()) item.remarks.push_back(formatted("module {}", module));

  if (const auto function = types ? types->find_function(item.name) : std::nullopt) {
    item.rows = parameter_rows(function->parameters, with_members,
                               std::bind_front(obstacle_among, std::cref(function->parameters)));
    add_result_row(function->result, item.rows);
  } else if (types) {
    item.remarks.emplace_back("not described by BTF");
  }
  return item;
}

}  // namespace

std::vector<Item> kernel_functions(const Query& query) {
  const kernel::KernelSymbols symbols;
  const auto found = query.find_all(
      [&](const std::string& pattern) { return probe::kernel_functions(symbols, pattern, ""); });
  if (found.empty()) throw query.no_match("function of the kernel or of a loaded module");
  warn_if_no_kprobes();

  std::map<std::string_view, std::set<std::string_view>> names_by_module;
  for (const kernel::KernelSymbol* symbol : found) {
    names_by_module[symbol->module].insert(symbol->name);
  }

  std::vector<Item> items;
  for (const auto& [module, names] : names_by_module) {
    const std::optional<KernelTypes> types = types_of(module, items.empty());
    for (const std::string_view name : names) {
      items.push_back(describe(name, module, types, query.wants_detail(found.size())));
    }
  }
  return items;
}

}  // namespace perflet::listing
