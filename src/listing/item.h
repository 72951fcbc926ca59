#pragma once

#include <span>
#include <string>
#include <vector>

namespace perflet::listing {

// A field or an argument, by the name that a filter or a probe takes.
struct Row {
  std::string name;
  std::string type;
  std::string remark;
};

// An event, a function or a marker, by the name that `-e` takes.
struct Item {
  std::string name;
  std::vector<std::string> remarks;
  std::vector<Row> rows;
};

// Writes to standard output.
void print(std::span<const Item> items);

}  // namespace perflet::listing
