#pragma once

#include <csignal>
#include <string>

#include "base/bytes.h"

// A mapped file can be cut short at any time, as `cp` does to its target. Reading what has gone
// raises SIGBUS.
namespace perflet {

// From now on, what has gone reads as zeros, with a warning. That is damage like any other to the
// parser of a binary, and a recording in progress goes on.
void survive_truncation();

// The same, for another handler of SIGBUS. Returns false if the signal has another cause.
bool absorb_truncation(const siginfo_t& signal);

// While this lives, losing a part of `bytes` ends the program with an error instead.
class EssentialMapping {
 public:
  EssentialMapping(Bytes bytes, std::string name);
  EssentialMapping(const EssentialMapping&) = delete;
  EssentialMapping& operator=(const EssentialMapping&) = delete;
  ~EssentialMapping();

 private:
  Bytes bytes_;
};

}  // namespace perflet
