#pragma once

#include "index/metrics/registry.h"
#include "index/text/text_parser.h"

// The parts that metrics share.
namespace nearjoin::index {

// The two kinds of threshold. A metric with neither matches at distance zero.
extern const Setting kRadiusSetting;
extern const Setting kSimilaritySetting;

extern const Setting kBitsSetting;
extern const Setting kTokensSetting;
extern const Setting kIgnoreSetting;
extern const Setting kSynonymsSetting;  // which must come after `ignore`

// For Metric::parser, from a StringParser or a TokenParser.
template <typename Parser>
std::unique_ptr<formats::ValueParser> text_parser(const Settings& settings, bool gives_originals) {
  return std::make_unique<Parser>(settings.text, gives_originals);
}

}  // namespace nearjoin::index
