#include "index/metrics/common.h"
#include "index/schemes/edit/schemes.h"

namespace nearjoin::index {
namespace {

constexpr EditModel kEdits{.substitutes = false};

}  // namespace

const Metric kIndel{
    .name = "indel",
    .summary = "short texts, by insertions and deletions",
    .settings = {&kRadiusSetting, &kSimilaritySetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings& settings) { return edit::verifier(kEdits, settings); },
    .schemes = [] { return edit::schemes(kEdits); },
};

}  // namespace nearjoin::index
