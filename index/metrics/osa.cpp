#include "index/metrics/common.h"
#include "index/schemes/edit/schemes.h"

namespace nearjoin::index {
namespace {

constexpr EditModel kEdits{.substitutes = true, .swaps = true};

}  // namespace

const Metric kOsa{
    .name = "osa",
    .summary = "short texts, by edits, where a swap of neighbours is one",
    .settings = {&kRadiusSetting, &kSimilaritySetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings& settings) { return edit::verifier(kEdits, settings); },
    .schemes = [] { return edit::schemes(kEdits); },
};

}  // namespace nearjoin::index
