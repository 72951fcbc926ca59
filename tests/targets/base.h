#pragma once

struct Base {
  virtual ~Base();
  int inherited = 0;
};
