#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json_view.h"

namespace nearjoin::index {

// Conditions on a record's meta, such as {"shop": "a", "year": {"gte": 2020}}, which must all hold. Threads
// may share it.
class Filter {
 public:
  static constexpr std::size_t kMostBytes = 32 << 10;
  static constexpr std::size_t kMostConditions = 100;

  // Every record passes this one.
  Filter() = default;
  // Throws bad_request, with the path to what is wrong.
  explicit Filter(std::string_view json);

  bool empty() const { return conditions_.empty(); }
  bool passes(std::string_view meta) const;

  std::vector<std::string_view> fields() const;
  // Whether the conditions on this field hold for a record that lacks it.
  bool passes_without(std::string_view field) const;

 private:
  struct Condition {
    std::string field;
    std::function<bool(formats::JsonView)> holds;  // for the field, or for any element of it
    bool is_negated = false;
  };

  void add(const std::string& field, std::string_view name, formats::JsonView operand,
           const std::string& path);

  std::vector<Condition> conditions_;
};

}  // namespace nearjoin::index
