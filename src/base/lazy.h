#pragma once

#include <functional>
#include <mutex>
#include <optional>

namespace perflet {

// A value that is made when a thread first asks for it. Others that ask meanwhile wait.
template <class Value>
class Lazy {
 public:
  explicit Lazy(std::function<Value()> make) : make_(std::move(make)) {}

  const Value& operator*() const {
    std::call_once(once_, [this] { value_.emplace(make_()); });
    return *value_;
  }
  const Value* operator->() const { return &**this; }

 private:
  std::function<Value()> make_;
  mutable std::once_flag once_;
  mutable std::optional<Value> value_;
};

}  // namespace perflet
