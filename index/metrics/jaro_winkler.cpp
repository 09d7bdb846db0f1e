#include "index/metrics/common.h"
#include "index/schemes/jaro/schemes.h"

namespace nearjoin::index {

const Metric kJaroWinkler{
    .name = "jaro_winkler",
    .summary = "names, by the characters in common, where the start counts most",
    .settings = {&kSimilaritySetting, &kIgnoreSetting, &kSynonymsSetting},
    .values = formats::ValueKind::text,
    .parser = text_parser<StringParser>,
    .verifier = [](const Settings&) { return jaro::verifier(); },
    .schemes = jaro::schemes,
};

}  // namespace nearjoin::index
