#include "binary/inlined_calls.h"

#include <dwarf.h>

#include "base/error.h"

namespace perflet::binary {
namespace {

// Each level can be a frame of every sample.
constexpr size_t deepest_entry = 1000;

bool is_scope(u32 tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram;
}

}  // namespace

class InlinedCalls::Walk {
 public:
  Walk(const DwarfUnit& unit, Range live_code, std::deque<Call>& calls)
      : unit_(unit), shapes_(unit.abbreviations()), live_code_(live_code), calls_(calls) {}

  void run() {
    for (Cursor cursor = unit_.entries(); !cursor.at_end();) {
      const u64 offset = unit_.offset_of(cursor);
      const u64 number = cursor.read_unsigned_leb();
      if (number != 0) {
        visit(cursor, shapes_.find(number), offset);
      } else if (levels_.size() > 1) {
        leave(offset);
      }
    }
  }

  std::vector<RangeMap::Item> code;
  std::vector<RangeMap::Item> scopes;

 private:
  struct Level {
    const Call* call = nullptr;
    bool is_live = false;
    u64 scope = 0;  // The entry that opened the level, if that is a scope.
  };

  void visit(Cursor& cursor, const Abbreviation& shape, u64 offset) {
    Level level = levels_.back();
    if (shape.tag == DW_TAG_subprogram) level = {};
    if (shape.has_code &&
        (shape.tag == DW_TAG_subprogram || shape.tag == DW_TAG_inlined_subroutine)) {
      read_function(cursor, shape, offset, level);
    } else {
      shapes_.skip(cursor, shape);
    }

    if (!shape.has_children) return;
    if (levels_.size() > deepest_entry) {
      throw Error("its entries nest more than {} deep", deepest_entry);
    }
    level.scope = is_scope(shape.tag) ? offset : 0;
    levels_.push_back(level);
  }

  void leave(u64 offset) {
    const u64 scope = levels_.back().scope;
    if (scope != 0) {
      scopes.push_back({{scope + 1, offset}, static_cast<u32>(scope - unit_.start())});
    }
    levels_.pop_back();
  }

  void read_function(Cursor& cursor, const Abbreviation& shape, u64 offset, Level& level) {
    CodeAttributes place;
    Call call{.entry = offset, .outer = level.call};
    shapes_.read(cursor, shape, [&](u32 name, const FormValue& value) {
      place.note(name, value);
      if (name == DW_AT_call_file) call.file = static_cast<u32>(value.number);
      if (name == DW_AT_call_line) call.line = static_cast<u32>(value.number);
    });
    ranges_.clear();
    unit_.append_ranges(place, ranges_);

    if (shape.tag == DW_TAG_subprogram) {
      level.is_live = !ranges_.empty() && live_code_.contains(ranges_.front().start);
    } else if (level.is_live) {
      for (const Range range : ranges_) code.push_back({range, static_cast<u32>(calls_.size())});
      unit_.sections().check_range_count(code.size());
      level.call = &calls_.emplace_back(call);
    }
  }

  const DwarfUnit& unit_;
  const Abbreviations& shapes_;
  Range live_code_;
  std::deque<Call>& calls_;
  std::vector<Level> levels_{1};
  std::vector<Range> ranges_;
};

InlinedCalls::InlinedCalls(const DwarfUnit& unit, Range code) : unit_start_(unit.start()) {
  Walk walk(unit, code, calls_);
  walk.run();
  code_ = RangeMap(std::move(walk.code));
  scopes_ = RangeMap(std::move(walk.scopes));
}

const InlinedCalls::Call* InlinedCalls::call_at(u64 address) const {
  const std::optional<u32> index = code_.find(address);
  return index ? &calls_[*index] : nullptr;
}

std::optional<u64> InlinedCalls::scope_around(u64 offset) const {
  return scopes_.find(offset).transform([this](u32 place) { return unit_start_ + place; });
}

}  // namespace perflet::binary
