#include "index/metrics/common.h"
#include "index/schemes/edit/schemes.h"

namespace nearjoin::index {
namespace {

// Keeps what was sent, and gives the empty value, which matches nothing.
class Keeper final : public StringParser {
 public:
  using StringParser::StringParser;

  formats::ParsedValue parse(formats::RawValue raw, std::string& /*problem*/) override {
    return {.original = as_sent(raw)};
  }
  std::size_t check(formats::RawValue /*raw*/, std::string& /*problem*/) override { return 0; }
};

}  // namespace

// Its index stays empty, so any verifier will do.
const Metric kNoMetric{
    .name = "none",
    .summary = "no values, for records that only links join",
    .values = formats::ValueKind::anything,
    .parser = text_parser<Keeper>,
    .verifier = [](const Settings& settings) { return edit::verifier({}, settings); },
    .schemes = [] { return std::vector{keyed::naive()}; },
};

}  // namespace nearjoin::index
