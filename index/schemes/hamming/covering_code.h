#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nearjoin::index::hamming {

// A set of anchors that leaves no string of `bits` bits further than radius() from one. It is a perfect
// linear code (Golay's, or Hamming's, of which the shortest repeats one bit three times) on as many bits as
// fit, times all strings on the rest. So no set is stored: a string's home, its nearest anchor, is found by
// decoding. Strings and anchors' ids lie at the top of a word.
class CoveringCode {
 public:
  struct Shape {
    unsigned check_bits = 0;  // there is an anchor for every 2^check_bits strings
    unsigned radius = 0;
  };

  // Coarse anchors pay where queries reach far.
  static Shape shape_for(unsigned bits, unsigned query_radius);

  // Can list the anchors within radius() + `query_radius` of a string.
  CoveringCode(unsigned bits, unsigned query_radius);

  unsigned radius() const { return shape_.radius; }
  unsigned id_bits() const { return bits_ - shape_.check_bits; }

  // An anchor's id is its bits, less the check bits at the end.
  std::uint64_t home_of(std::uint64_t string) const {
    return id_of(string ^ errors_[syndrome_of(string)].front());
  }
  std::uint64_t anchor(std::uint64_t id) const;

  template <typename Visit>
  void for_each_anchor(std::uint64_t string, unsigned within, Visit visit) const {
    for (const std::uint64_t error : errors_[syndrome_of(string)]) {
      if (static_cast<unsigned>(__builtin_popcountll(error)) > within) return;
      visit(id_of(string ^ error));
    }
  }

 private:
  std::uint64_t id_of(std::uint64_t anchor) const;
  std::uint32_t syndrome_of(std::uint64_t string) const;

  unsigned bits_;
  Shape shape_;
  std::vector<std::uint32_t> columns_;              // of the parity checks, for each bit of a word
  std::vector<std::vector<std::uint64_t>> errors_;  // for each syndrome, lightest first
};

}  // namespace nearjoin::index::hamming
