#include "index/metrics/common.h"
#include "index/schemes/edit/schemes.h"

namespace nearjoin::index {
namespace {

constexpr EditModel kEdits{.substitutes = true};

}  // namespace

const Metric kLevenshtein{
    .name = "levenshtein",
    .summary = "short texts, by insertions, deletions and substitutions",
    .settings = {&kRadiusSetting, &kSimilaritySetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings& settings) { return edit::verifier(kEdits, settings); },
    .schemes = [] { return edit::schemes(kEdits); },
};

}  // namespace nearjoin::index
