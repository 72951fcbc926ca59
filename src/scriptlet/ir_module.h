#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace perflet::scriptlet {

// LLVM's unoptimised IR as text, understood just far enough to leave definitions out of it. Its
// top level has had one form for many releases, so this works with any clang and links no LLVM.
class IrModule {
 public:
  using Names = std::set<std::string_view>;

  // A function's or a variable's.
  struct Definition {
    std::string_view name;

    // All of it, and the line that has its linkage, type and section.
    std::string_view text;
    std::string_view head;

    bool is_function() const { return head.starts_with("define "); }
    std::string_view section() const;
    Names references() const;
  };

  // Keeps views of `text`.
  explicit IrModule(std::string_view text);

  const std::vector<Definition>& definitions() const { return definitions_; }

  // `roots`, and all that they use.
  Names reachable_from(Names roots) const;

  // The text with only the definitions in `kept`. Those in `exposed` are no longer static, so the
  // optimiser must assume that other code uses them.
  std::string with_only(const Names& kept, const Names& exposed) const;

 private:
  std::string_view text_;
  std::vector<Definition> definitions_;
  std::map<std::string_view, size_t> by_name_;
};

}  // namespace perflet::scriptlet
