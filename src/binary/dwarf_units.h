#pragma once

#include <deque>

#include "base/lazy.h"
#include "binary/dwarf_forms.h"
#include "binary/dwarf_sections.h"
#include "binary/range.h"

// The units of .debug_info, read where they lie. Unlike libdw's, any thread may use them. All of
// this throws if the data is damaged.
namespace perflet::binary {

class DwarfUnit;
class DwarfUnits;

struct EntryPlace {
  const DwarfUnit* unit = nullptr;
  u64 offset = 0;  // In .debug_info.
};

// The attributes that tell where an entry's code is.
struct CodeAttributes {
  void note(u32 name, const FormValue& value);

  FormValue low;
  FormValue high;
  FormValue ranges;
};

class DwarfUnit {
 public:
  struct Root {
    void note(u32 name, const FormValue& value);

    CodeAttributes code;
    FormValue folder;
    FormValue split_file;
    std::optional<u64> split_id;
    std::optional<u64> line_program;
    u64 language = 0;
    u64 base_address = 0;
    u64 string_offsets_base = 0;
    u64 addresses_base = 0;
    u64 range_lists_base = 0;
    u64 split_ranges_base = 0;
  };

  // Takes the unit that is next in `section`.
  DwarfUnit(const DwarfUnits& file, Cursor& section);

  const DwarfSections& sections() const;
  DwarfEncoding encoding() const { return encoding_; }
  const Root& root() const { return root_; }
  const Abbreviations& abbreviations() const { return *abbreviations_; }

  u64 start() const { return start_; }
  u64 end() const { return end_; }

  // From the root, or from another entry, to the end of the unit.
  Cursor entries() const { return entries_from(root_offset_); }
  Cursor entries_from(u64 offset) const;
  u64 offset_of(const Cursor& entries) const { return end_ - entries.remaining(); }

  // Empty if the value is absent.
  std::string_view text(const FormValue& value) const;

  // Nothing, if it leads out of the files that are here.
  std::optional<EntryPlace> follow(const FormValue& reference) const;

  // Ranges that touch become one.
  void append_ranges(const CodeAttributes& code, std::vector<Range>& ranges) const;

 private:
  void read_header(Cursor& content);
  void read_root(Cursor content);
  Cursor abbreviation_table() const;
  u64 address(const FormValue& value) const;
  u64 indexed_address(u64 index) const;
  void append_old_list(u64 offset, std::vector<Range>& ranges) const;
  void append_list(const FormValue& list, std::vector<Range>& ranges) const;

  const DwarfUnits& file_;
  DwarfEncoding encoding_;
  u64 start_ = 0;
  u64 root_offset_ = 0;
  u64 end_ = 0;
  u64 abbreviations_offset_ = 0;
  Root root_;
  Lazy<Abbreviations> abbreviations_{
      [this] { return Abbreviations(abbreviation_table(), encoding_); }};
};

class DwarfUnits {
 public:
  // `shared` is the file that dwz has moved common entries to. `skeleton` is the unit that this
  // file is the rest of. Units before any damage are kept.
  explicit DwarfUnits(DwarfSections sections, const DwarfUnits* shared = nullptr,
                      const DwarfUnit* skeleton = nullptr);
  DwarfUnits(const DwarfUnits&) = delete;
  DwarfUnits& operator=(const DwarfUnits&) = delete;

  const DwarfSections& sections() const { return sections_; }
  const DwarfUnits* shared() const { return shared_; }
  const DwarfUnit* skeleton() const { return skeleton_; }
  const std::deque<DwarfUnit>& all() const { return units_; }

  // Empty if there is none.
  const std::string& damage() const { return damage_; }

  std::optional<EntryPlace> entry_at(u64 offset) const;

 private:
  DwarfSections sections_;
  const DwarfUnits* shared_;
  const DwarfUnit* skeleton_;
  std::deque<DwarfUnit> units_;
  std::string damage_;
};

}  // namespace perflet::binary
