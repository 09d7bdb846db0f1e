#include "index/metrics/common.h"
#include "index/schemes/edit/schemes.h"

namespace nearjoin::index {
namespace {

constexpr EditModel kEdits{.substitutes = false};

}  // namespace

const Metric kIndel{
    .name = "indel",
    .summary = "short texts, by insertions and deletions",
    .settings = {&kRadiusSetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings&) { return edit::verifier(kEdits); },
    .schemes = [] { return edit::schemes(kEdits); },
};

}  // namespace nearjoin::index
