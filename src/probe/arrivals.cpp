#include "probe/arrivals.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "probe/lines.h"

namespace perflet::probe {
namespace {

using binary::CodePoint;
using binary::Executable;
using binary::FunctionName;
using binary::FunctionPattern;

class Finder {
 public:
  Finder(const Spec& spec, const Executable& file, const std::string& label)
      : spec_(spec), file_(file), label_(label) {}

  std::vector<Arrivals> find() const {
    if (spec_.address) return {at_address(*spec_.address)};
    if (spec_.function.empty()) return at_line(spec_.file, static_cast<int>(*spec_.line), nullptr);

    if (!spec_.file.empty() || spec_.line) require_debug_info();
    const std::vector<Function> functions =
        find_functions(file_, FunctionPattern(spec_.function), spec_.file);
    if (functions.empty()) throw no_function();

    std::vector<Arrivals> all;
    for (const Function& function : functions) {
      if (spec_.line.value_or(0) > 0) {
        std::ranges::move(below(function), std::back_inserter(all));
      } else if (Arrivals arrivals = in(function); !arrivals.places.empty()) {
        all.push_back(std::move(arrivals));
      }
    }
    tell_of_inlining(all);
    if (all.empty()) {
      throw Error("`{}` is in {} only as inlined copies", spec_.function, label_)
          .note("{}", spec_.with_inlined
                          ? "those have no offsets and no returns; probe its entry or a line"
                          : "leave out inlines=no");
    }
    return all;
  }

 private:
  const binary::DebugInfo& require_debug_info() const {
    if (file_.debug_info() != nullptr) return *file_.debug_info();
    throw Error("{} has no debug information, which files and lines need", label_)
        .note("build it with -g, or install its debug package");
  }

  void tell_of_inlining(std::span<const Arrivals> all) const {
    size_t count = 0;
    for (const Arrivals& arrivals : all) {
      count += std::ranges::count_if(
          arrivals.places, [](const Arrival& arrival) { return arrival.copy.is_inlined(); });
    }
    if (count == 0) return;
    log::info(
        "{} is inlined in {}; calls that the optimiser has merged or unrolled there can be "
        "miscounted",
        spec_.function, count_of(count, "place"));
  }

  void tell_of_changed_result(const std::string& name, const Copy& copy) const {
    const auto is_clone = [](std::string_view symbol) { return symbol.contains(".isra."); };
    if (std::ranges::none_of(file_.names_at(copy.entry), is_clone)) return;
    log::warning(
        "GCC has changed how {} is called; if its result is constant or unused, retval is "
        "meaningless",
        name);
  }

  std::string place_of(const std::string& name, const Copy& copy) const {
    if (!copy.is_inlined()) return formatted("{} in {}", name, label_);
    return formatted("{}, as inlined at {} in {}", name, copy.instance->call_site(), label_);
  }

  Arrivals in(const Function& function) const {
    Arrivals arrivals{.name = function.name.text()};
    const bool names_one_return =
        spec_.moment != Moment::arrival && !FunctionPattern(spec_.function).is_glob();
    size_t left_out = 0;
    for (const Copy& copy : function.copies) {
      if (copy.is_inlined() &&
          (!spec_.with_inlined || spec_.offset || spec_.moment != Moment::arrival)) {
        ++left_out;
        continue;
      }
      if (names_one_return) tell_of_changed_result(arrivals.name, copy);
      const std::string place = place_of(arrivals.name, copy);
      const auto stop = [copy, place, offset = spec_.offset](const StopFinder& finder) {
        if (offset) return finder.exactly_at(copy.entry + *offset, copy, place);
        return finder.at_start(copy, place);
      };
      arrivals.places.push_back({!copy.is_inlined() && !spec_.offset, copy, place, stop});

      for (const CodePoint entry :
           copy.is_inlined() ? copy.instance->other_entries() : std::vector<CodePoint>()) {
        arrivals.places.push_back({false, copy, place, [=](const StopFinder& finder) {
                                     return finder.near(entry, copy, place);
                                   }});
      }
    }

    if (left_out > 0 && spec_.with_inlined && names_one_return && !arrivals.places.empty()) {
      log::warning("{} is also inlined in {}, where its calls have no return to probe",
                   arrivals.name, count_of(left_out, "place"));
    }
    return arrivals;
  }

  std::vector<Arrivals> below(const Function& function) const {
    const auto& instance = function.copies.front().instance;
    if (!instance) throw Error("{} has no debug information in {}", function.name.text(), label_);
    return at_line(function.file, instance->line() + static_cast<int>(*spec_.line), &function.name);
  }

  // Templates have several functions on one line.
  std::vector<Arrivals> at_line(const std::string& source, int line,
                                const FunctionName* wanted) const {
    std::map<std::string, Arrivals> by_name;
    for (const auto& [point, instance] : find_line(require_debug_info(), source, line)) {
      if (instance.is_inlined() && !spec_.with_inlined) continue;
      const FunctionName name = instance.name();
      if (wanted != nullptr && name != *wanted && instance.file() == source &&
          !is_alias(instance, *wanted)) {
        continue;
      }

      const Copy copy{instance.entry(), instance};
      const std::string place = place_of(formatted("line {} of {}", line, name.text()), copy);
      const bool is_entry = !copy.is_inlined() && point.address == copy.entry && point.view == 0;
      by_name[name.text()].name = name.text();
      by_name[name.text()].places.push_back({is_entry, copy, place, [=](const StopFinder& finder) {
                                               return is_entry ? finder.at_entry(copy, place)
                                                               : finder.near(point, copy, place);
                                             }});
    }
    if (by_name.empty()) {
      throw Error("{}:{} has no code {}", source, line,
                  wanted != nullptr ? "of " + wanted->text() : "out of line");
    }

    std::vector<Arrivals> all;
    all.reserve(by_name.size());
    for (auto& [name, arrivals] : by_name) all.push_back(std::move(arrivals));
    return all;
  }

  bool is_alias(const binary::Instance& instance, const FunctionName& name) const {
    return std::ranges::contains(file_.names_at(instance.entry()), name, FunctionName::of_symbol);
  }

  Arrivals at_address(u64 address) const {
    const std::optional<Copy> copy =
        file_.holds_code_at(address) ? copy_around(file_, address) : std::nullopt;
    if (!copy) {
      throw Error("{} has no function at {:#x}", label_, address)
          .note("an address is one that nm or objdump shows");
    }
    if (spec_.moment != Moment::arrival && address != copy->entry) {
      throw Error("%return and %call need a function's own address, which is {:#x}", copy->entry);
    }
    const std::string name = copy->instance ? copy->instance->name().text()
                                            : formatted("the function at {:#x}", copy->entry);
    const std::string place = place_of(name, *copy);
    return {name, {{spec_.moment != Moment::arrival, *copy, place, [=](const StopFinder& finder) {
                      return finder.exactly_at(address, *copy, place);
                    }}}};
  }

  Error no_function() const {
    const FunctionPattern without_signature(cut(spec_.function, "(").first);
    std::vector<std::string> names;
    if (spec_.function.contains('(') || !spec_.file.empty()) {
      for (const Function& function : find_functions(file_, without_signature)) {
        names.push_back(function.name.text() +
                        (function.file.empty() ? "" : " from " + function.file));
      }
    }
    Error error("{} has no function `{}`{}", label_, spec_.function,
                spec_.file.empty() ? "" : " from " + spec_.file);
    if (!names.empty()) {
      return std::move(error).note("there is {}", joined(names, "\nthere is "));
    }

    for (const binary::Symbol& symbol : file_.symbols()) {
      if (is_function(symbol)) names.push_back(FunctionName::of_symbol(symbol.name).qualified);
    }
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return std::move(error).note("{}", suggest(spec_.function, names)).note("{}", why_absent());
  }

  std::string why_absent() const {
    for (const binary::Symbol& symbol : file_.dynamic_symbols()) {
      if (symbol.name == spec_.function) {
        return "it calls one of a library; name that, as in exec=libc";
      }
    }
    const bool is_stripped = !file_.elf().find_section(".symtab") && file_.debug_info() == nullptr;
    return is_stripped
               ? "it is stripped, so only exported functions are known; install its debug package"
               : "";
  }

  const Spec& spec_;
  const Executable& file_;
  const std::string& label_;
};

}  // namespace

std::vector<Arrivals> find_arrivals(const Spec& spec, const Executable& file,
                                    const std::string& label) {
  return Finder(spec, file, label).find();
}

}  // namespace perflet::probe
