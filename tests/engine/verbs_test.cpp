// The verbs, called with no transport: their inputs and their answers are strings.

#include <gmock/gmock.h>

#include "engine/database/run.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::engine {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

Scratch holding(std::string bytes) {
  const auto held = std::make_shared<std::string>(std::move(bytes));
  return {[held](std::string_view more) { held->append(more); },
          [held](std::uint64_t offset, std::span<char> out) {
            return held->copy(out.data(), out.size(), std::min(offset, held->size()));
          }};
}

class MemoryCall final : public Call {
 public:
  using Call::Call;

  Source open(std::size_t input, const formats::InputOptions& /*given*/) override {
    return {.bytes = holding(texts.at(input)).read_at,
            .size = texts.at(input).size(),
            .name = inputs > 1 ? "text" : ""};
  }
  Scratch scratch() override { return holding({}); }
  std::string settings_of(const std::string& /*collection*/) override {
    throw Error(ErrorCode::not_found, "there is none");
  }

  std::vector<std::string> texts;
};

class Verbs : public ::testing::Test {
 protected:
  std::string run(std::string_view name, const Parameters::Given& given,
                  const std::vector<std::string>& texts = {}) {
    const Verb& verb = verb_named(name);
    const Options options = verb.options + other_options();
    const Parameters parameters(options, given);
    formats::OutputBuffer out(nullptr);
    MemoryCall call(parameters, out, context_);
    call.name = "c";
    call.inputs = texts.size();
    call.texts = texts;
    implementation_of(verb)(database_, call);
    return std::string(out.view());
  }

  std::string refusal(std::string_view name, const Parameters::Given& given,
                      const std::vector<std::string>& texts = {}) try {
    return "no refusal, but " + run(name, given, texts);
  } catch (const Error& error) {
    return error.draft();
  }

  QueryContext context_;
  TempFolder folder_;
  storage::Database database_{{.folder = folder_.path()}};
};

constexpr const char* kChain = "00 a\n01 b\n03 c\n";

TEST_F(Verbs, EachInTheTableIsCarriedOutAndHasSoundDefaults) {
  for (const Verb& verb : all_verbs()) {
    EXPECT_TRUE(implementation_of(verb)) << verb.name;
    Parameters::Given given;
    for (const Option& option : verb.options) {
      if (option.required || !option.by_default.empty())
        given.emplace_back(option.name, option.required ? "1" : option.by_default);
    }
    EXPECT_NO_THROW(Parameters(verb.options, given)) << verb.name;
  }
}

TEST_F(Verbs, DedupGivesKeptRowsByDefault) {
  EXPECT_EQ(run("dedup", {{"radius", "1"}}, {kChain}), "00 a\n03 c\n");
  EXPECT_EQ(
      run("dedup", {{"radius", "1"}, {"output", "dropped"}, {"include", "value"}}, {kChain}),
      R"({"line":2,"id":"b","value":"01","duplicate_of":"a","kept":{"id":"a","value":"00"},"distance":1})"
      "\n");
}

TEST_F(Verbs, JoinReadsASecondInputByItsOwnOptions) {
  EXPECT_EQ(run("join", {{"radius", "1"}, {"other_encoding", "decimal"}}, {"1ff a\n", "255 b\n"}),
            "{\"a\":\"a\",\"b\":\"b\",\"distance\":1}\n");
  const Parameters::Given names{{"metric", "osa"}, {"radius", "1"}};
  EXPECT_THAT(refusal("join", names, {"Zoe\n", "Zo\xEB\n"}), HasSubstr("set ⟦other_charset⟧"));
  EXPECT_THAT(refusal("join", names, {"Zo\xEB\n", "Zoe\n"}), HasSubstr("set ⟦charset⟧"));
}

TEST_F(Verbs, ACollectionIsMadeFilledAndSearched) {
  EXPECT_THAT(refusal("groups", {}), HasSubstr(remedy(Remedy::create_collection)));
  run("create", {}, {R"({"radius": 1, "bits": 8})"});
  EXPECT_THAT(run("store", {{"on_match", "skip"}}, {kChain}), StartsWith(R"({"stored":2,)"));
  EXPECT_EQ(run("search", {{"value", "07"}}), "{\"matches\":[{\"id\":\"c\",\"distance\":1}],\"total\":1}\n");
  EXPECT_EQ(run("link", {}, {"a c\n"}), "{\"linked\":1}\n");
  EXPECT_EQ(run("path", {{"from", "c"}, {"to", "a"}}), "{\"path\":[\"c\",\"a\"]}\n");
}

TEST_F(Verbs, AWrongOptionIsNamedAsABlank) {
  EXPECT_THAT(refusal("plan", {{"radius", "1"}}), StartsWith("'⟦records⟧' is required"));
  EXPECT_EQ(refusal("search", {{"k", "0"}}), "'⟦k⟧' must be a whole number, 1 or more, not '0'");
  EXPECT_EQ(refusal("changes", {{"wait", "nan"}}), "'⟦wait⟧' must be a number, 0 or more, not 'nan'");
  EXPECT_EQ(refusal("search", {{"include", "meta,x"}}), "'⟦include⟧' must be any of value, meta, not 'x'");
  EXPECT_EQ(refusal("groups", {{"k", "1"}}), "there is no option 'k'");
}

TEST_F(Verbs, UsersTextIsNeverWorded) {
  const Wording shouting{.option = [](std::string_view, std::string_view) { return "OPTION"; }};
  EXPECT_EQ(worded(refusal("join", {{"output", "⟦bits⟧"}}), shouting),
            "'OPTION' must be one of pairs, cost, not '⟦bits⟧'");
}

TEST_F(Verbs, CancellationStopsThem) {
  const CancellationScope scope([] { throw Error(ErrorCode::overloaded, "stopped"); });
  EXPECT_EQ(refusal("inspect", {}, {kChain}), "stopped");
  EXPECT_EQ(refusal("dedup", {{"radius", "1"}}, {kChain}), "stopped");
}

}  // namespace
}  // namespace nearjoin::engine
