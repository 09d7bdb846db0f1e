#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "base/strings.h"
#include "index/model/distance.h"

// Strings and sets vary in size, so an entry cannot hold one. It holds a sketch, which rules most pairs out;
// for the rest the value is fetched and compared.
namespace nearjoin::index::keyed {

struct Sketch {
  std::uint32_t size = 0;       // in code points or tokens
  std::uint64_t signature = 0;  // near values differ in few of its bits
};

// A range of sizes, with both ends included.
struct Sizes {
  std::uint32_t least = 0;
  std::uint32_t most = 0;
};

inline std::uint32_t as_size(std::uint64_t size) { return std::min<std::uint64_t>(size, kMaxValueSize); }

// A metric's score, and the cheap bounds on it that the keyed schemes filter by. A value must be at distance
// zero from itself. Sketches are stored, so they can never change. Only the const methods are thread-safe.
class Verifier {
 public:
  virtual ~Verifier() = default;

  // A value's size is at most kMaxValueSize, and its sketch has the same.
  virtual std::uint32_t size_of(std::string_view value) const = 0;
  virtual Sketch sketch(std::string_view value) = 0;
  // Gives the sizes of the values that can lie within the limit of one of this size.
  virtual Sizes partners(std::uint32_t size, Distance limit) const = 0;
  // The most bits in which the signatures of two values within the limit differ, up to 64. It is largest for
  // the same size or for the largest partner.
  virtual std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const = 0;

  // The query must outlive its use.
  virtual void set_query(std::string_view query) = 0;
  // Measures a value's distance from the query. Returns nothing if that is past the limit.
  virtual std::optional<Distance> distance(std::string_view value, Distance limit) = 0;

  // Predicted nanoseconds to find that two values of about this size are too far apart.
  virtual double rejection_time(double size, Distance limit) const = 0;

  // A made-up value of this size, to plan with while there are no real ones. By default, random letters.
  virtual std::string example(std::uint32_t size, std::mt19937_64& random) const {
    std::string letters;
    while (letters.size() < size) letters += static_cast<char>('a' + random() % 26);
    return letters;
  }
};

}  // namespace nearjoin::index::keyed
