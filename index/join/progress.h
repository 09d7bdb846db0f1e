#pragma once

#include <functional>

namespace nearjoin {

// If set, long work tells this about how much of it is done, from 0 to 1, on the caller's thread.
using Progress = std::function<void(double done)>;

}  // namespace nearjoin
