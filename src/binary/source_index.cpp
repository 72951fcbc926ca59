#include "binary/source_index.h"

#include <dwarf.h>

#include <memory>

#include "base/error.h"
#include "binary/elf_symbols.h"

namespace perflet::binary {
namespace {

// Real chains of references, and real nestings of scopes, are far shorter. Damaged ones can loop.
constexpr int most_hops = 32;

// An entry's names, from itself or from the entries that it is a copy or a definition of.
struct Naming {
  static Naming of(EntryPlace place) {
    Naming naming;
    for (int step = 0; step < most_hops; ++step) {
      const DwarfUnit& unit = *place.unit;
      Cursor cursor = unit.entries_from(place.offset);
      const Abbreviation& shape = unit.abbreviations().find(cursor.read_unsigned_leb());
      naming.declaration = place;
      naming.tag = shape.tag;

      std::optional<EntryPlace> next;
      unit.abbreviations().read(cursor, shape, [&](u32 name, const FormValue& value) {
        if (name == DW_AT_linkage_name || name == DW_AT_MIPS_linkage_name) {
          naming.symbol = unit.text(value);
        }
        if (name == DW_AT_name && naming.name.empty()) naming.name = unit.text(value);
        if (name == DW_AT_abstract_origin || name == DW_AT_specification) next = unit.follow(value);
      });
      if (!next || !naming.symbol.empty()) break;
      place = *next;
    }
    return naming;
  }

  std::string_view symbol;
  std::string_view name;
  EntryPlace declaration;
  u32 tag = 0;
};

// Go's names are whole as they are.
bool has_scopes(u64 language) {
  return !is_c(language) && language != DW_LANG_Go;
}

Range extent_of_code(const ElfFile& file) {
  const auto addresses = section_addresses(file);
  Range extent{~u64{0}, 0};
  for (const Section& section : file.sections()) {
    const std::optional<u64> start = addresses[section.index];
    if (!start || (section.header.sh_flags & SHF_EXECINSTR) == 0) continue;
    extent = {std::min(extent.start, *start),
              std::max(extent.end, *start + section.header.sh_size)};
  }
  return extent;
}

u64 key_of(const DwarfUnit* unit) {
  return reinterpret_cast<u64>(unit);
}

}  // namespace

template <class Make>
std::invoke_result_t<Make> SourceIndex::attempt(Make make) const {
  try {
    return make();
  } catch (const Error& error) {
    report_(error.what());
    return {};
  }
}

SourceIndex::Indexed::Indexed(const SourceIndex& index, const DwarfUnit& its_unit)
    : unit(its_unit),
      split([this, &index] {
        return index.attempt([&] {
          const Files& files = index.files_;
          if (!unit.root().split_file) return std::unique_ptr<SplitUnit>();
          return std::make_unique<SplitUnit>(unit, files.package, files.split_folders);
        });
      }),
      calls([this, &index] {
        return index.attempt([&] { return InlinedCalls(whole(), index.code_); });
      }),
      lines([this, &index] {
        return index.attempt(
            [&] { return SourceLines(unit, index.files_.main.get(".debug_line"), index.code_); });
      }) {}

SourceIndex::SourceIndex(Files files, const NameCache& names, Report report)
    : files_(std::move(files)),
      names_(names),
      report_(std::move(report)),
      code_(extent_of_code(files_.main.file())) {
  const auto read = [this](const DebugSections& sections) {
    return std::make_unique<DwarfUnits>(attempt([&] { return DwarfSections::of(sections, ""); }),
                                        shared_units_.get());
  };

  // Not by .debug_aranges, which clang leaves out.
  std::vector<RangeMap::Item> extents;
  if (files_.shared != nullptr) {
    shared_units_ = read(*files_.shared);
    add_units(*shared_units_, extents);
  }
  units_ = read(files_.main);
  add_units(*units_, extents);
  by_address_ = RangeMap(std::move(extents));
}

void SourceIndex::add_units(const DwarfUnits& units, std::vector<RangeMap::Item>& extents) {
  if (!units.damage().empty()) report_(units.damage());

  const size_t earlier = extents.size();
  for (const DwarfUnit& unit : units.all()) {
    const auto read_ranges = [&] {
      std::vector<Range> ranges;
      unit.sections().check_range_count(extents.size() - earlier);
      unit.append_ranges(unit.root().code, ranges);
      return ranges;
    };

    // Where the linker has merged copies of a function, its code is that of the first unit.
    const u32 rank = ~static_cast<u32>(indexed_.size());
    for (const Range range : attempt(read_ranges)) {
      if (code_.contains(range.start)) extents.push_back({range, rank});
    }
    by_unit_[key_of(&unit)] = &indexed_.emplace_back(*this, unit);
  }
}

std::vector<SourceFrame> SourceIndex::frames_at(u64 address, bool wants_lines) const {
  std::vector<SourceFrame> frames(1);
  const std::optional<u32> rank = by_address_.find(address);
  if (!rank) return frames;

  const Indexed& indexed = indexed_[~*rank];
  const SourceLines* lines = wants_lines ? &*indexed.lines : nullptr;
  if (const SourceLines::Row* row = lines != nullptr ? lines->row_at(address) : nullptr) {
    frames.back() = {.file = lines->path(row->file), .line = row->line};
  }
  for (const auto* call = indexed.calls->call_at(address); call != nullptr; call = call->outer) {
    frames.back().function =
        attempt([&] { return name_of({&indexed.whole(), call->entry}, indexed); });
    frames.push_back(lines != nullptr ? SourceFrame{"", lines->path(call->file), call->line}
                                      : SourceFrame());
  }
  return frames;
}

// GCC gives no symbol to a function that is private to its unit, such as a lambda.
std::string_view SourceIndex::name_of(EntryPlace call, const Indexed& caller) const {
  const Naming naming = Naming::of(call);
  if (!naming.symbol.empty()) return names_.spell(naming.symbol);
  if (naming.name.empty() || !has_scopes(caller.whole().root().language)) return naming.name;

  const std::pair key(key_of(naming.declaration.unit), naming.declaration.offset);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = qualified_names_.find(key); known != qualified_names_.end()) {
      return known->second;
    }
  }
  const std::string_view name =
      names_.keep(scopes_of(naming.declaration, caller).append(naming.name));
  const std::scoped_lock lock(mutex_);
  return qualified_names_.try_emplace(key, name).first->second;
}

std::string SourceIndex::scopes_of(EntryPlace entry, const Indexed& caller) const {
  std::string text;
  for (int step = 0; step < most_hops; ++step) {
    // A split unit is known only to its skeleton.
    const auto known = by_unit_.find(key_of(entry.unit));
    if (known == by_unit_.end() && entry.unit != &caller.whole()) break;
    const Indexed& home = known != by_unit_.end() ? *known->second : caller;
    const std::optional<u64> offset = home.calls->scope_around(entry.offset);
    if (!offset) break;

    const Naming scope = Naming::of({entry.unit, *offset});
    if (!scope.symbol.empty() && scope.tag == DW_TAG_subprogram) {
      return formatted("{}::{}", names_.spell(scope.symbol), text);
    }
    const std::string_view unnamed =
        scope.tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    text = formatted("{}::{}", scope.name.empty() ? unnamed : scope.name, text);
    entry = scope.declaration;
  }
  return text;
}

}  // namespace perflet::binary
