#include "storage/state/steps.h"

#include <boost/mp11/algorithm.hpp>

#include "index/schemes/planner.h"
#include "storage/state/stored_json.h"

namespace nearjoin::storage {
namespace {

struct Writer {
  const index::Settings& settings;
  std::string& out;

  void operator()(const KeepPlan& step) const {
    put_bytes(out, step.algorithm);
    put_number(out, step.values);
  }
  void operator()(const BeginIndex& step) const { out += index::plan_to_json(settings, step.plan).dump(); }
  void operator()(const FillIndex& step) const { encode_postings(step.postings, out); }
  void operator()(const FinishIndex& step) const { (*this)(step.planned); }
  void operator()(const FillPartitions& step) const {
    for (const auto& [row, bytes] : step.rows) {
      put_number(out, row.encode());
      put_bytes(out, bytes);
    }
  }
  void operator()(const FinishPartitions& step) const { out += step.manifest.encode(); }
  template <typename Step>
    requires std::is_empty_v<Step>
  void operator()(const Step& /*step*/) const {}
};

struct Reader {
  const index::Settings& settings;
  Decoder& in;

  void operator()(KeepPlan& step) const { step = {std::string(in.bytes()), in.number()}; }
  void operator()(BeginIndex& step) const {
    step.plan = index::plan_from_json(settings, stored_json(in.rest()));
  }
  void operator()(FillIndex& step) const { step.postings = decode_postings(in); }
  void operator()(FinishIndex& step) const { (*this)(step.planned); }
  void operator()(FillPartitions& step) const {
    while (!in.done()) {
      const GraphRow row = GraphRow::decode(in.number());
      step.rows.emplace_back(row, in.bytes());
    }
  }
  void operator()(FinishPartitions& step) const { step.manifest = Manifest::decode(in.rest()); }
  template <typename Step>
    requires std::is_empty_v<Step>
  void operator()(Step& /*step*/) const {}
};

}  // namespace

std::string encode_step(const BuildStep& step, const index::Settings& settings) {
  std::string out;
  put_number(out, step.index());
  std::visit(Writer{settings, out}, step);
  return out;
}

BuildStep decode_step(std::string_view bytes, const index::Settings& settings) {
  constexpr std::size_t kKinds = std::variant_size_v<BuildStep>;
  Decoder in(bytes);
  const std::uint64_t kind = in.number();
  if (kind >= kKinds) throw_damaged();
  BuildStep step;
  boost::mp11::mp_with_index<kKinds>(kind, [&](auto which) { Reader{settings, in}(step.emplace<which>()); });
  return step;
}

void encode_postings(const index::Postings& postings, std::string& out) {
  put_number(out, postings.refs.size());
  for (std::size_t i = 0; i < postings.refs.size(); ++i) {
    put_number(out, postings.refs[i]);
    put_bytes(out, postings.values[i]);
  }
}

index::Postings decode_postings(Decoder& in) {
  index::Postings postings;
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const index::Ref ref = in.number();
    postings.add(in.bytes(), ref);
  }
  return postings;
}

}  // namespace nearjoin::storage
