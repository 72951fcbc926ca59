#pragma once

#include <string>
#include <vector>

#include "scriptlet/libbpf.h"

// The globals of an object that is not loaded yet. One built without -g shows none.
namespace perflet::scriptlet {

struct GlobalPlace {
  std::string name;
  std::string section;
  size_t offset = 0;
  size_t size = 0;
};

std::vector<GlobalPlace> places_of_globals(const bpf_object& object);

std::vector<std::string> names_of_globals(const bpf_object& object);

// Sets an integer, a bool or an array of char. Returns false if there is no global of that name.
bool set_global(bpf_object& object, const std::string& name, const std::string& value);

}  // namespace perflet::scriptlet
