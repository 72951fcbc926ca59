#include "probe/running_kernel.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/dwarf_declarations.h"
#include "binary/kernel_types.h"
#include "kernel/kernel_symbols.h"
#include "probe/arrivals.h"

namespace perflet::probe {
namespace {

using binary::Expression;
using binary::Variable;
using kernel::KernelSymbol;
using Role = Action::Role;
namespace x86_64 = binary::x86_64;

// A place in the kernel, with all that may be read there.
struct Place {
  std::string definition;
  std::string label;
  std::vector<Reading> on_arrival;
  std::vector<Reading> on_return;
};

class RunningKernel final : public Subject, binary::Declarations {
 public:
  RunningKernel(const Spec& spec, const std::string& vmlinux) : spec_(spec), arguments_(spec) {
    if (!vmlinux.empty() && spec.module.empty()) open_image(vmlinux);
    if (!spec.module.empty() &&
        !std::ranges::contains(symbols_.all(), spec.module, &KernelSymbol::module)) {
      throw Error("the module `{}` is not loaded", spec.module);
    }
  }

  std::vector<Candidate> candidates() override {
    // An address that is typed is one of the running kernel's.
    if (spec_.address) return {at_address(*spec_.address)};
    if (image_ && (spec_.function.empty() ||
                   !find_functions(*image_, binary::FunctionPattern(spec_.function)).empty())) {
      return from_image();
    }
    if (spec_.line || !spec_.file.empty()) {
      throw Error("files and lines of the kernel need its debug information")
          .note("{}",
                spec_.module.empty() ? "name it with --vmlinux" : "that of modules is not read");
    }

    std::vector<Candidate> all;
    for (const KernelSymbol* symbol : kernel_functions(symbols_, spec_.function, spec_.module)) {
      all.push_back({std::string(symbol->name), [this, symbol] {
                       return sites_at(place_in(*symbol, spec_.offset.value_or(0)));
                     }});
    }
    if (!all.empty()) return all;

    std::vector<std::string> names;
    for (const KernelSymbol* symbol : kernel_functions(symbols_, "*", spec_.module)) {
      names.emplace_back(symbol->name);
    }
    throw Error("{} has no function `{}`",
                spec_.module.empty() ? "the kernel" : "the module " + spec_.module, spec_.function)
        .note("{}", suggest(spec_.function, names))
        .note("for a function of a program, start with exec=FILE;");
  }

  std::optional<s64> find_enumerator(const std::string& name) const override {
    return types_of(latest_module_).find_enumerator(name);
  }

 private:
  // BTF has no types for most variables, so they are read as words.
  std::optional<Variable> find_global(const std::string& name) const override {
    const KernelSymbol* symbol = symbols_.find(name);
    if (symbol == nullptr || symbol->is_function || symbol->address == 0) return std::nullopt;
    return Variable{
        name, binary::Type::word(),
        binary::Location::in_memory(Expression::constant(static_cast<s64>(symbol->address)))};
  }

  std::optional<binary::Type> find_type(const std::string& name) const override {
    return types_of(latest_module_).find_type(name);
  }

  const binary::KernelTypes& types_of(const std::string& module) const {
    return types_.try_emplace(module, module).first->second;
  }

  void open_image(const std::string& path) {
    image_.emplace(path);
    const std::string notes = read_file("/sys/kernel/notes");
    if (!std::ranges::equal(image_->elf().build_id(), binary::build_id_in_notes(bytes_of(notes)))) {
      throw Error("{} is not the running kernel: their build ids differ", path);
    }
    if (image_->debug_info() == nullptr) throw Error("{} has no debug information", path);
    image_start_ = image_address("_text");
  }

  u64 image_address(std::string_view name) const {
    const auto table = image_->elf().find_section(".symtab");
    for (const binary::Symbol& symbol :
         table ? image_->elf().symbols(*table) : std::vector<binary::Symbol>()) {
      if (symbol.name == name) return symbol.entry.st_value;
    }
    throw Error("{} has no symbol `{}`", image_->path(), name);
  }

  Candidate at_address(u64 address) {
    const KernelSymbol* symbol = symbols_.function_before(address);
    if (symbol == nullptr) throw Error("the kernel has no function at {:#x}", address);
    return {std::string(symbol->name),
            [=, this] { return sites_at(place_in(*symbol, address - symbol->address)); }};
  }

  Place place_in(const KernelSymbol& symbol, u64 offset) {
    const std::string name(symbol.name);
    if (offset > 0 &&
        symbols_.function_before(symbol.address + offset)->address != symbol.address) {
      throw Error("the offset {} is past the end of {}", offset, name);
    }

    latest_module_ = symbol.module;
    const bool reads = !arguments_.on_arrival.empty() || !arguments_.on_return.empty();
    const auto function = reads ? types_of(latest_module_).find_function(name) : std::nullopt;
    Frame arrival{.declarations = this, .is_at_entry = offset == 0};
    if (function && offset == 0) {
      arrival.variables = function->parameters;
    } else {
      arrival.hint = offset == 0 ? "the kernel's BTF does not describe the function; $arg1 to "
                                   "$arg6 are its integer arguments"
                                 : "BTF says where parameters are only at the entry; --vmlinux "
                                   "names the kernel's DWARF";
    }
    const Frame departure{.result = function ? function->result : untyped_result(),
                          .declarations = this,
                          .hint = std::string(return_hint)};

    const std::string where = name + " in the kernel";
    return {symbols_.place_of(symbol, offset), offset > 0 ? formatted("{}+{}", name, offset) : name,
            read_all(arguments_.on_arrival, arrival, where),
            read_all(arguments_.on_return, departure, where)};
  }

  std::vector<Candidate> from_image() {
    // What is beyond is freed after booting.
    const u64 end = image_address("_etext");

    std::vector<Candidate> all;
    for (Arrivals& arrivals : find_arrivals(spec_, *image_, "the kernel")) {
      std::erase_if(arrivals.places,
                    [&](const Arrival& arrival) { return arrival.copy.entry >= end; });
      if (arrivals.places.empty()) continue;
      all.push_back({arrivals.name, [this, places = std::move(arrivals.places)] {
                       std::vector<Site> sites;
                       for (const Arrival& arrival : places) {
                         std::ranges::move(sites_at(place_of(arrival)), std::back_inserter(sites));
                       }
                       return sites;
                     }});
    }
    if (all.empty()) throw Error("that code of the kernel runs only while it boots");
    return all;
  }

  Place place_of(const Arrival& arrival) const {
    Stop stop = arrival.stop(StopFinder(*image_, *this, arguments_.on_arrival));
    const u64 address = arrival.is_call ? arrival.copy.entry : stop.address;
    return {
        formatted("_text+{}", address - image_start_), arrival.place, std::move(stop.readings),
        StopFinder(*image_, *this, arguments_.on_return).at_return(arrival.copy, arrival.place)};
  }

  std::vector<Site> sites_at(Place place) const {
    const bool is_paired = spec_.moment == Moment::whole_call;

    // A kprobe's handler is shown the address after the breakpoint.
    Action arrival{.role = is_paired ? Role::entry : Role::hit,
                   .readings = std::move(place.on_arrival),
                   .shown_address = Expression::reg(x86_64::rip) + -1};
    Action departure{.role = is_paired ? Role::exit : Role::hit,
                     .readings = std::move(place.on_return),
                     .return_address = Expression::reg(x86_64::rip)};
    if (is_paired) {
      arrival.call = x86_64::call_identity(x86_64::entry_stack_pointer(), false);
      departure.call = x86_64::call_identity(x86_64::entry_stack_pointer(sizeof(u64)), false);
    }

    std::vector<Site> sites;
    if (spec_.moment != Moment::on_return) {
      sites.push_back(
          {.kernel_place = place.definition, .kernel_label = place.label, .actions = {arrival}});
    }
    if (spec_.moment != Moment::arrival) {
      sites.push_back({.kernel_place = place.definition,
                       .kernel_label = place.label,
                       .is_kernel_return = true,
                       .actions = {departure}});
    }
    for (Site& site : sites) {
      site.actions[0].change_expressions(std::bind_front(&RunningKernel::relocate, this));
    }
    return sites;
  }

  Expression relocate(const Expression& leaf) const {
    if (leaf.kind != Expression::Kind::address) return leaf;
    if (static_cast<u64>(leaf.number) < image_start_) {
      throw Error("probes cannot read per-CPU variables");
    }
    return Expression::constant(
        static_cast<s64>(leaf.number - image_start_ + symbols_.find("_text")->address));
  }

  Spec spec_;
  TimedArguments arguments_;
  const kernel::KernelSymbols& symbols_ = kernel::KernelSymbols::running();
  mutable std::map<std::string, binary::KernelTypes> types_;
  std::string latest_module_;
  std::optional<binary::Executable> image_;
  u64 image_start_ = 0;
};

}  // namespace

std::vector<const KernelSymbol*> kernel_functions(const kernel::KernelSymbols& symbols,
                                                  const std::string& pattern,
                                                  std::string_view module) {
  const binary::FunctionPattern wanted(pattern);
  std::map<u64, const KernelSymbol*> by_address;
  std::vector<const KernelSymbol*> found;
  for (const KernelSymbol& symbol : symbols.all()) {
    if (!symbol.is_function || !symbol.name.contains(wanted.clue().word) ||
        (!module.empty() && symbol.module != module)) {
      continue;
    }

    const bool matches = symbol.name == pattern ||
                         (!binary::is_fragment(symbol.name) && !symbol.name.starts_with("__cfi_") &&
                          wanted.match(binary::FunctionName::of_symbol(symbol.name)) !=
                              binary::FunctionPattern::no_match);
    if (matches && (symbol.address == 0 || by_address.emplace(symbol.address, &symbol).second)) {
      found.push_back(&symbol);
    }
  }
  return found;
}

std::unique_ptr<Subject> open_kernel(const Spec& spec, const std::string& vmlinux) {
  return std::make_unique<RunningKernel>(spec, vmlinux);
}

}  // namespace perflet::probe
