#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nearjoin::formats {

// A look into JSON that has been checked before, such as a record's meta. It builds no tree and copies
// nothing, and a number keeps all its digits. The text must outlive it.
class JsonView {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  JsonView() = default;
  // The empty text counts as null.
  explicit JsonView(std::string_view json) : json_(json.empty() ? "null" : json) {}

  Kind kind() const;
  std::string_view json() const { return json_; }
  // Gives a string without its quotes and escapes, and anything else as it is written. The result may lie in
  // the buffer.
  std::string_view text(std::string& buffer) const;

  // Follows a path such as doc.tags.0, unless a member has that whole name.
  std::optional<JsonView> find(std::string_view path) const;

 private:
  std::string_view json_ = "null";
};

// Goes through the members of an object, or the elements of an array. Any other value has none.
class JsonParts {
 public:
  explicit JsonParts(JsonView whole);

  // Moves to the first part or the next. Returns false at the end.
  bool next();
  // An element's name is its position, from 0. It lasts until the next call.
  std::string_view name();
  JsonView value() const { return value_; }

 private:
  JsonView take();

  bool is_object_;
  std::string_view rest_;
  std::size_t count_ = 0;
  JsonView name_;
  JsonView value_;
  std::string buffer_;
};

}  // namespace nearjoin::formats
