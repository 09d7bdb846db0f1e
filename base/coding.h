#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

// Stored values are made of varints and of byte strings that follow their length.
namespace nearjoin::inline base {

[[noreturn]] inline void throw_damaged() {
  throw Error(ErrorCode::internal, "stored data is damaged; restore the data folder from a backup");
}

inline void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

inline void put_bytes(std::string& out, std::string_view bytes) {
  put_number(out, bytes.size());
  out.append(bytes);
}

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    throw_damaged();
  }

  std::string_view bytes() {
    const std::uint64_t size = number();
    if (size > rest_.size()) throw_damaged();
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace nearjoin::inline base
