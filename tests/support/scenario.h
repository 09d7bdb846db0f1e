#pragma once

#include <functional>
#include <ostream>
#include <random>
#include <string>

#include "index/model/settings.h"
#include "tests/support/model.h"

namespace nearjoin {

// Seeded choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t word() { return engine_(); }
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  template <class List>
  auto pick(const List& list) {
    return list[below(std::size(list))];
  }
  template <class T>
  T pick(std::initializer_list<T> list) {
    return std::data(list)[below(list.size())];
  }

 private:
  std::mt19937_64 engine_;
};

// All that a random test needs to know about a metric, its settings and a kind of data.
struct Scenario {
  std::string name;
  index::Settings settings;
  std::size_t rows = 0;  // in a large batch: few where most values match, for pairs grow with the square
  DistanceFunction distance = nullptr;
  std::function<std::string(Dice&)> fresh_value;
  std::function<std::string(Dice&, std::string)> value_near;  // on either side of the threshold
  index::Distance tighter;                                    // thresholds other than that of the settings
  index::Distance looser;
  index::Distance loosest;
};

inline void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

// Draws values that are fresh, empty, equal to an earlier one or near it.
class ValueSource {
 public:
  ValueSource(const Scenario& scenario, Dice& dice) : scenario_(scenario), dice_(dice) {}

  std::string next() {
    if (dice_.one_in(30)) return "";
    if (drawn_.empty() || dice_.one_in(2)) return drawn_.emplace_back(scenario_.fresh_value(dice_));
    if (dice_.one_in(4)) return dice_.pick(drawn_);
    return drawn_.emplace_back(scenario_.value_near(dice_, dice_.pick(drawn_)));
  }

 private:
  const Scenario& scenario_;
  Dice& dice_;
  std::vector<std::string> drawn_;
};

}  // namespace nearjoin
