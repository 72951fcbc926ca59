#include "base.h"

Base::~Base() = default;
