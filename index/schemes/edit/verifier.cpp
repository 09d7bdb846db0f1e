#include "index/schemes/edit/edit_share.h"
#include "index/schemes/edit/schemes.h"
#include "index/text/unicode.h"

namespace nearjoin::index::edit {
namespace {

using keyed::as_size;
using keyed::Sizes;
using keyed::Sketch;

// Code points fall into 32 classes. A signature has one bit for each class that occurs, and another if it
// occurs twice, so an insertion or a deletion flips at most one.
class EditVerifier : public keyed::Verifier {
 public:
  explicit EditVerifier(EditModel model) : substitutes_(model.substitutes), pattern_(model) {}

  std::uint32_t size_of(std::string_view value) const override { return count_code_points(value); }

  Sketch sketch(std::string_view value) override {
    decode_utf8(value, points_);
    std::uint32_t once = 0;
    std::uint32_t twice = 0;
    for (const char32_t point : points_) {
      const std::uint32_t bit = 1U << point % 32;
      twice |= once & bit;
      once |= bit;
    }
    return {static_cast<std::uint32_t>(points_.size()), std::uint64_t{twice} << 32 | once};
  }

  Sizes partners(std::uint32_t size, Distance limit) const override {
    return {size > limit.whole() ? size - limit.whole() : 1, as_size(std::uint64_t{size} + limit.whole())};
  }

  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    const std::int64_t edits = limit.whole();
    const std::int64_t gap = std::abs(std::int64_t{size} - other_size);
    return std::clamp<std::int64_t>(substitutes_ ? 2 * edits - gap : edits, 0, 64);
  }

  void set_query(std::string_view query) override { pattern_.assign(query); }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const std::optional<std::uint32_t> edits = pattern_.distance(value, limit.whole());
    return edits ? std::optional(Distance{*edits}) : std::nullopt;
  }

  double rejection_time(double size, Distance limit) const override {
    const double band = std::min<double>(limit.whole(), size) / 64;
    return 20 + 3 * std::min(size, 64 + 4.0 * limit.whole()) * (1 + band) + size / 8;
  }

 private:
  bool substitutes_;
  EditPattern pattern_;
  std::vector<char32_t> points_;
};

// Under a similarity, the distance is the edits as a share of the length.
class ShareVerifier final : public EditVerifier {
 public:
  explicit ShareVerifier(EditModel model) : EditVerifier(model), model_(model) {}

  Sizes partners(std::uint32_t size, Distance limit) const override {
    return EditShare(model_, limit).partners(size);
  }

  // Rounding the edits before they are doubled would make the bound waver with the size.
  std::uint32_t most_flips(std::uint32_t size, std::uint32_t other_size, Distance limit) const override {
    const EditShare share(model_, limit);
    if (!model_.substitutes) return std::min(share.most_edits(size, other_size), 64U);
    const std::int64_t gap = std::abs(std::int64_t{size} - other_size);
    return std::clamp<std::int64_t>(share.most_edits(2 * size, 2 * other_size) - gap, 0, 64);
  }

  void set_query(std::string_view query) override {
    EditVerifier::set_query(query);
    query_size_ = size_of(query);
  }
  std::optional<Distance> distance(std::string_view value, Distance limit) override {
    const EditShare share(model_, limit);
    const std::uint32_t size = size_of(value);
    std::optional<Distance> found = EditVerifier::distance(value, {share.most_edits(query_size_, size)});
    if (found && !found->is_zero()) found->denominator = share.length(query_size_, size);
    return found;
  }

  double rejection_time(double size, Distance limit) const override {
    const auto whole = static_cast<std::uint32_t>(size);
    return 10 + EditVerifier::rejection_time(size, {EditShare(model_, limit).most_edits(whole, whole)});
  }

 private:
  EditModel model_;
  std::uint32_t query_size_ = 0;
};

}  // namespace

std::unique_ptr<keyed::Verifier> verifier(EditModel model, const Settings& settings) {
  if (settings.has_similarity()) return std::make_unique<ShareVerifier>(model);
  return std::make_unique<EditVerifier>(model);
}

}  // namespace nearjoin::index::edit
