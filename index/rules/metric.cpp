// To all the layers above, a rule is one more metric. Any pair that meets it is within its threshold.

#include "index/metrics/registry.h"
#include "index/rules/parser.h"
#include "index/rules/passes.h"
#include "index/rules/value.h"

namespace nearjoin::index {
namespace {

constexpr Setting kRuleSetting{
    "rule",
    [](const nlohmann::json& value, Settings& settings) {
      settings.rule = read_rule(value);
      settings.threshold = {1};
    },
    [](const Settings& settings) { return nlohmann::json::parse(settings.rule.json); },
    "the clauses that two rows must meet"};

}  // namespace

const Metric kRule{
    .name = "rule",
    .summary = "rows, by clauses over their fields",
    .settings = {&kRuleSetting},
    .values = formats::ValueKind::object,
    .parser = rules::make_parser,
    .verifier = [](const Settings& settings) { return rules::make_verifier(settings.rule.rule); },
    .schemes =
        [] {
          return std::vector{keyed::naive(), scheme_factory("passes", rules::choose_passes,
                                                            rules::estimate_passes, rules::make_pass_scheme)};
        },
    .is_solitary = rules::is_solitary,
};

}  // namespace nearjoin::index
