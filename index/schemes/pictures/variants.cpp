// multi_index cuts each code into 16 pieces. Piece i has the radius (d - i) / 16, rounded down, so two codes
// that are past it in every piece differ in more than d bits. Upright and turned codes are stored under
// different keys, since two turned codes need never meet.

#include "index/schemes/pictures/variants.h"

#include <array>
#include <bit>
#include <cstring>

#include "formats/pictures/picture_value.h"

namespace nearjoin::index::pictures {
namespace {

using formats::kOrientations;
using Code = std::array<std::uint64_t, kPdqBits / 64>;

constexpr unsigned kPieceBits = 16;
constexpr unsigned kPieces = kPdqBits / kPieceBits;

std::uint32_t count_codes(std::string_view value) { return keyed::as_size(value.size() / sizeof(Code)); }
bool is_upright(std::uint32_t place) { return place % kOrientations == 0; }

Code code_at(std::string_view value, std::uint32_t place) {
  Code code;
  std::memcpy(code.data(), value.data() + place * sizeof(Code), sizeof(Code));
  return code;
}

// The fewest bits between an upright code of either list and any code of the other, or else `least`.
std::uint32_t nearest(std::string_view one, std::string_view other, std::uint32_t least) {
  for (std::uint32_t i = 0; i < count_codes(one); ++i) {
    const Code ours = code_at(one, i);
    for (std::uint32_t j = 0; j < count_codes(other); j += is_upright(i) ? 1 : kOrientations) {
      const Code theirs = code_at(other, j);
      std::uint32_t bits = 0;
      for (std::size_t w = 0; w < ours.size() && bits < least; ++w)
        bits += std::popcount(ours[w] ^ theirs[w]);
      least = std::min(least, bits);
    }
  }
  return least;
}

std::string_view inside_of(std::string_view value) { return value.substr(kOrientations * sizeof(Code)); }

// Wide margins make the hashes of two pages alike, whatever is written on them.
bool share_only_a_border(std::string_view one, std::string_view other) {
  constexpr std::uint32_t kUnrelated = 64;
  return count_codes(one) > kOrientations && count_codes(other) > kOrientations &&
         nearest(inside_of(one), inside_of(other), kUnrelated) == kUnrelated;
}

class NearestVariant final : public keyed::Verifier {
 public:
  std::uint32_t size_of(std::string_view value) const override { return count_codes(value); }
  keyed::Sketch sketch(std::string_view value) override {
    return {size_of(value), size_of(value) > 0 ? code_at(value, 0)[0] : 0};
  }
  keyed::Sizes partners(std::uint32_t /*size*/, Distance /*limit*/) const override {
    return {1, 2 * kOrientations};
  }
  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    return size == 1 && other_size == 1 ? std::min(limit.whole(), 64U) : 64;
  }

  void set_query(std::string_view query) override { query_ = query; }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const std::uint32_t too_far = std::min(limit.whole(), kPdqBits) + 1;
    std::uint32_t least = nearest(query_, value, too_far);
    if (least < too_far && share_only_a_border(query_, value))
      least = nearest(inside_of(query_), value, nearest(query_, inside_of(value), too_far));
    return least < too_far ? std::optional(Distance{least}) : std::nullopt;
  }
  double rejection_time(double size, Distance /*limit*/) const override { return 10 * size; }

  std::string example(std::uint32_t /*size*/, std::mt19937_64& random) const override {
    std::string codes(kOrientations * sizeof(Code), '\0');
    for (char& byte : codes) byte = static_cast<char>(random());
    return codes;
  }

 private:
  std::string_view query_;
};

std::uint32_t piece_of(const Code& code, unsigned piece) {
  return static_cast<std::uint16_t>(code[piece / 4] >> (piece % 4 * kPieceBits));
}

std::uint32_t key_for(bool upright, unsigned piece, std::uint32_t bits) {
  return keyed::key_of(((upright ? kPieces : 0) + piece) << kPieceBits | bits);
}

// Lists the keys within `radius` bits of a piece, by flipping those from the bit `from` up.
void add_ball(bool upright, unsigned piece, std::uint32_t bits, unsigned radius, unsigned from,
              std::vector<std::uint32_t>& out) {
  out.push_back(key_for(upright, piece, bits));
  for (unsigned bit = from; radius > 0 && bit < kPieceBits; ++bit)
    add_ball(upright, piece, bits ^ 1U << bit, radius - 1, bit + 1, out);
}

class Pieces final : public keyed::KeyGenerator {
 public:
  explicit Pieces(Distance planned) : pieces_(pieces_for(planned)) {}

  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    for (std::uint32_t place = 0; place < count_codes(value); ++place) {
      const Code code = code_at(value, place);
      for (unsigned piece = 0; piece < pieces_; ++piece)
        out.push_back({key_for(is_upright(place), piece, piece_of(code, piece))});
    }
  }

  void add_probed(const keyed::Query& query, std::vector<std::uint32_t>& out) override {
    for (std::uint32_t place = 0; place < query.size; ++place) {
      const Code code = code_at(query.value, place);
      for (unsigned piece = 0; piece < pieces_for(query.threshold); ++piece) {
        const unsigned radius = radius_of(piece, query.threshold);
        add_ball(/*upright=*/true, piece, piece_of(code, piece), radius, 0, out);
        if (is_upright(place) && query.partners.most > 1)
          add_ball(/*upright=*/false, piece, piece_of(code, piece), radius, 0, out);
      }
    }
  }

  double count_stored(std::uint32_t size) const override { return size * pieces_; }
  double count_probed(const keyed::Query& query) const override {
    double keys = 0;
    for (unsigned piece = 0; piece < pieces_for(query.threshold); ++piece) {
      double shell = 1;
      for (unsigned flips = 0; flips <= radius_of(piece, query.threshold); ++flips) {
        keys += shell;
        shell *= static_cast<double>(kPieceBits - flips) / (flips + 1);
      }
    }
    const std::size_t upright = (query.size + kOrientations - 1) / kOrientations;
    return keys * static_cast<double>(query.size + (query.partners.most > 1 ? upright : 0));
  }

 private:
  static unsigned pieces_for(Distance threshold) { return std::min(threshold.whole(), kPieces - 1) + 1; }
  static unsigned radius_of(unsigned piece, Distance threshold) {
    return std::min((threshold.whole() - piece) / kPieces, kPieceBits);
  }

  unsigned pieces_;
};

keyed::MakeKeyGenerator generators(const Settings& settings, NoChoices /*choices*/, Use /*use*/) {
  return [planned = settings.threshold] { return std::make_unique<Pieces>(planned); };
}

}  // namespace

std::unique_ptr<keyed::Verifier> verifier(const Settings& /*settings*/) {
  return std::make_unique<NearestVariant>();
}

std::vector<SchemeFactory> schemes() {
  return {keyed::naive(), keyed::factory("multi_index", choose_nothing, generators)};
}

}  // namespace nearjoin::index::pictures
