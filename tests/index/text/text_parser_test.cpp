#include "index/text/text_parser.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "index/kernels/distinct_hashes.h"
#include "index/kernels/jaccard.h"
#include "index/metrics/registry.h"
#include "index/text/normalizer.h"
#include "index/text/synonyms.h"

namespace nearjoin::index {
namespace {

using Kind = formats::RawValue::Kind;

const Metric* const kEdit = &kLevenshtein;

struct Read {
  std::string value;
  std::string original;
  std::string problem;
};

Read read(const Metric* metric, formats::RawValue raw, const TextRules& rules = {}) {
  const auto parser = metric->parser({.metric = metric, .text = rules}, /*gives_originals=*/true);
  Read result;
  const formats::ParsedValue parsed = parser->parse(raw, result.problem);
  result.value = parsed.value;
  result.original = parsed.original;
  std::string checked;
  parser->check(raw, checked);
  EXPECT_EQ(checked, result.problem);
  return result;
}

formats::RawValue text(std::string_view text) { return {Kind::text, text}; }
formats::RawValue json(std::string_view text) { return {Kind::other, text}; }

std::string normal(std::string_view sent, const TextRules& rules = {}) {
  return read(kEdit, text(sent), rules).value;
}
std::string tokens(std::string_view sent, const TextRules& rules = {}) {
  return read(&kJaccard, text(sent), rules).value;
}
std::string elements(std::string_view array, const TextRules& rules = {}) {
  return read(&kJaccard, json(array), rules).value;
}

std::string repeated(std::string_view piece, std::size_t times) {
  std::string all;
  while (times-- > 0) all += piece;
  return all;
}

std::string refusal(const TextRules& rules) {
  try {
    check_synonyms(rules);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::bad_request);
    return error.what();
  }
  return "";
}

bool mentions(const std::string& message, std::string_view part) {
  return message.find(part) != std::string::npos;
}

TEST(Ignore, NothingStillComposes) {
  EXPECT_EQ(normal("Nin\u0303o,  x "), "Niño,  x ");
  EXPECT_EQ(normal("\u1100\u1161"), "가");
}

TEST(Ignore, Case) {
  EXPECT_EQ(normal("Straße ΟΔΟΣ οδος E\u0301", {.ignore_case = true}), "strasse οδοσ οδοσ é");
}

TEST(Ignore, Accents) {
  const TextRules rules{.ignore_accents = true};
  EXPECT_EQ(normal("Zoë Łódź Søren Đặng ǿ İı Ελλάδα ёж", rules), "Zoe Lodz Soren Dang o Ii Ελλαδα еж");
  EXPECT_EQ(normal("שָׁלוֹם كَتَبَ", rules), "שלום كتب");
  for (const char* kept : {"हिंदी कुल", "がぱガ", "한국어", "น้ำ", "a≠b"}) EXPECT_EQ(normal(kept, rules), kept);
}

TEST(Ignore, PunctuationAndSpaces) {
  EXPECT_EQ(normal("«O’Neil» - C++ $5。", {.ignore_punctuation = true}), "ONeil  C++ $5");
  EXPECT_EQ(normal("a\u00a0b\u202fc"), "a b c");
  EXPECT_EQ(normal(" a\t\n b\u00a0\u3000c ", {.ignore_spaces = true}), "a b c");
  EXPECT_EQ(normal("a - b !", {.ignore_punctuation = true, .ignore_spaces = true}), "a b");
  EXPECT_EQ(normal("e.\u0301", {.ignore_punctuation = true}), "é");
  EXPECT_EQ(normal("e.\u0301", {.ignore_accents = true, .ignore_punctuation = true}), "e");
}

TEST(Ignore, CaseFoldsCompatibilityForms) {
  const TextRules rules{.ignore_case = true};
  EXPECT_EQ(normal("ＫＸ２０４ ﬁn Ĳ ㎏ Ⅳ m² 𝐀 ｶﾞ ™ 1½ ŉ", rules), "kx204 fin ij kg iv m2 a ガ tm 1 1/2 'n");
  EXPECT_EQ(normal("ＫＸ ﬁ"), "ＫＸ ﬁ");
  EXPECT_EQ(tokens("Acme™ Widget®", rules), tokens("acme widget"));
  EXPECT_EQ(tokens("ฉันทำงาน", rules), tokens("ฉันทำงาน"));
}

TEST(Ignore, AccentsSpellOutLigatures) {
  EXPECT_EQ(normal("Cœur CŒUR Œuvre Cæsar CÆSAR Ærø Ǽsa Æ", {.ignore_accents = true}),
            "Coeur COEUR Oeuvre Caesar CAESAR Aero Aesa AE");
}

TEST(Ignore, PunctuationIsDeletedWhereNoWordsAreCut) {
  const TextRules rules{.ignore_punctuation = true};
  EXPECT_EQ(normal("Anna-Lena 555.12−34 C# #4", rules), "AnnaLena 5551234 C# 4");
  EXPECT_EQ(elements(R"(["KX-204","C#"])", rules), elements(R"(["KX204","C#"])"));
  EXPECT_EQ(tokens("KX-204", {.unit = TokenUnit::whitespace, .ignore_punctuation = true}), tokens("KX204"));
  EXPECT_EQ(tokens("a-b", {.unit = TokenUnit::chars, .shingle = 2, .ignore_punctuation = true}),
            tokens("ab"));
}

TEST(Ignore, PunctuationWithinAWord) {
  EXPECT_EQ(tokens("O’Neil's U.S.A. 80's 3.14 St.Louis 5'10", {.ignore_punctuation = true}),
            elements(R"(["ONeils","USA","80s","3.14","St","Louis",5,10])"));
}

TEST(LookAlikes, InvisibleCharactersNeverCount) {
  for (const std::string unseen :
       {"\u200b", "\u00ad", "\u2060", "\u200e", "\u200f", "\u200c", "\u200d", "\ufeff", "\u061c", "\u034f",
        "\ufe0f", "\u3164", "\xe2\x80\xac", "\U000e0041"}) {
    EXPECT_EQ(normal(unseen + "Zoe" + unseen + "\u0308l" + unseen), "Zoël");
    EXPECT_EQ(tokens("Pe" + unseen + "tr"), tokens("Petr"));
    EXPECT_EQ(elements("[\"a" + unseen + "\",\"" + unseen + "\"]"), tokens("a"));
  }
}

TEST(LookAlikes, EveryApostropheIsTheSame) {
  for (const std::string apostrophe : {"’", "‘", "‛", "ʼ", "ʻ", "ʹ", "′", "´", "`", "＇", "ꞌ"}) {
    const std::string name = "o" + apostrophe + "neil";
    EXPECT_EQ(normal(name), "o'neil");
    EXPECT_EQ(normal(name, {.ignore_case = true}), "o'neil");
    EXPECT_EQ(tokens(name), elements(R"(["o'neil"])"));
    EXPECT_EQ(tokens(name, {.ignore_punctuation = true}), tokens("oneil"));
  }
}

TEST(Tokens, PunctuationDividesWords) {
  for (const bool ignored : {false, true}) {
    const TextRules rules{.shingle = 2, .ignore_punctuation = ignored};
    for (const std::string mark : {"-", "‑", "–", "—", "−", "/", "\\", "／", ",", "，",    ";",
                                   "_", "‿", ":", "@", "&", "+", "#",  "·",  "…", "\u202f"}) {
      EXPECT_EQ(tokens("ab" + mark + "cd", rules), elements(R"(["ab cd"])")) << mark;
      EXPECT_EQ(tokens("áb" + mark + "cd", rules), elements(R"(["áb cd"])")) << mark;
      EXPECT_EQ(tokens("12" + mark + "345", rules), elements(R"(["12 345"])")) << mark;
    }
    EXPECT_EQ(tokens("end.Next", rules), elements(R"(["end Next"])"));
  }
}

TEST(Tokens, AWordKeepsItsEndingSigns) {
  for (const bool ignored : {false, true}) {
    EXPECT_EQ(tokens("C#, C++/F#. C++17 18+ #tag + é# G#开发", {.ignore_punctuation = ignored}),
              elements(R"(["C#","C++","F#",17,"18+","tag","é#","G#","开发"])"));
  }
}

TEST(Tokens, AnEmojiIsAWord) {
  const std::string family = "👨\u200d👩\u200d👧";
  const std::string wales = "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f";
  for (const bool ignored : {false, true}) {
    const TextRules rules{.ignore_case = ignored, .ignore_accents = ignored, .ignore_punctuation = ignored};
    EXPECT_EQ(tokens("go😀👍🏽❤\ufe0f🇩🇪🇫🇷" + family + wales + "©", rules),
              elements(R"(["go","😀","👍🏽","❤","🇩🇪","🇫🇷",")" + family + "\",\"" + wales + "\"]"));
  }
  EXPECT_EQ(normal(family + wales), family + wales);
}

TEST(Tokens, Words) {
  EXPECT_EQ(tokens("It's 3.14, well-known: it's well ___ ..."),
            elements(R"(["It's","it's","3.14","well","known"])"));
  EXPECT_EQ(tokens("我们喜欢北京。"), elements(R"(["我们","喜欢","北京"])"));
  EXPECT_EQ(tokens("私は東京の学生です"), elements(R"(["私","は","東京","の","学生","です"])"));
}

TEST(Tokens, Whitespace) {
  EXPECT_EQ(tokens(" a,b\t1\u00a0c. 1", {.unit = TokenUnit::whitespace}), elements(R"(["a,b",1,"c."])"));
}

TEST(Tokens, Shingles) {
  EXPECT_EQ(tokens("a, b\n c a b", {.shingle = 2}), elements(R"(["a b","b c","c a"])"));
  EXPECT_EQ(tokens("我们喜欢北京", {.shingle = 2}), elements(R"(["我们 喜欢","喜欢 北京"])"));
  EXPECT_EQ(tokens("n\u0303o 😀", {.unit = TokenUnit::chars, .shingle = 2}),
            elements(R"(["ño","o "," 😀"])"));
}

TEST(Tokens, AShortTextIsOneToken) {
  EXPECT_EQ(tokens("red,  fox!", {.shingle = 5}), elements(R"(["red fox"])"));
  for (const unsigned shingle : {2, 3, 4}) {
    EXPECT_EQ(tokens("añ", {.unit = TokenUnit::chars, .shingle = shingle}), elements(R"(["añ"])"));
  }
  EXPECT_EQ(tokens("...", {.shingle = 5}), "");
}

TEST(Tokens, OfAnArray) {
  EXPECT_EQ(elements(R"([1,"1",-2,123456789012345678901234567890])"),
            elements(R"(["123456789012345678901234567890", "-2", 1 ])"));
  EXPECT_EQ(elements(R"(["New York","\u00c9",""," "])", {.ignore_case = true}),
            elements(R"(["new york","é"])"));
  EXPECT_EQ(token_count(elements(R"(["new york","a","a"])")), 2);
}

TEST(Tokens, AreSortedLikeASet) {
  std::mt19937_64 random(3);
  DistinctHashes<TokenHash> hashes;
  for (const std::size_t size : {300'000, 0, 1, 16, 17, 32, 33, 100, 5000}) {
    for (const std::uint64_t high_bits : {0xfff0'0000'0000'0000ULL, 0xf000'0000'0000'0003ULL, 0ULL}) {
      std::set<TokenHash> wanted;
      hashes.clear();
      for (std::size_t i = 0; i < size; ++i) {
        const TokenHash hash{random() & high_bits, random() % 16};
        hashes.add(hash);
        wanted.insert(hash);
      }
      EXPECT_TRUE(std::ranges::equal(hashes.sorted(), wanted)) << size;
    }
  }
}

TEST(Synonyms, ReplaceWholeWordsAfterIgnore) {
  const TextRules rules{.ignore_case = true, .ignore_accents = true, .synonyms = {{"BÓB", "Robert"}}};
  EXPECT_EQ(normal("Bob, bobby kabob (BÖB) bob's bob", rules), "robert, bobby kabob (robert) bob's robert");
  EXPECT_EQ(tokens("Bob Lang", rules), tokens("robert lang"));
  EXPECT_EQ(elements(R"(["Bob"])", rules), tokens("robert"));
  EXPECT_EQ(normal("我们喜欢北京", {.synonyms = {{"北京", "首都"}, {"喜", "x"}}}), "我们喜欢首都");
}

TEST(Synonyms, TakeTheLongestPhraseInOnePass) {
  const TextRules rules{
      .synonyms = {{"&", "and"}, {"new", "old"}, {"new york", "ny"}, {"ny", "nyc"}, {"st.", "street"}}};
  EXPECT_EQ(normal("new york & new yorker st. st ny", rules), "ny and old yorker street st nyc");
}

TEST(Synonyms, ComeBeforePunctuationGoes) {
  const TextRules rules{.ignore_punctuation = true,
                        .synonyms = {{"%", "percent"}, {"&", "and"}, {".net", "dotnet"}, {"c#", "csharp"}}};
  EXPECT_EQ(normal("Holt & Marsh, R&D é&é && 5% .net net c# c", rules),
            "Holt and Marsh R and D é and é and and 5 percent dotnet net csharp c");
  EXPECT_EQ(tokens("R&D", rules), tokens("R and D"));
  EXPECT_EQ(normal("甲&乙 a-b", {.synonyms = {{"&", "和"}, {"-", ""}}}), "甲和乙 ab");
}

TEST(Synonyms, MatchAcrossIgnoredPunctuation) {
  const TextRules rules{
      .ignore_punctuation = true,
      .synonyms = {{"email", "mail"}, {"st louis", "stl"}, {"st.", "street"}, {"usa", "us"}}};
  EXPECT_EQ(normal("st. louis, main st. or st e-mail u.s.a.", rules), "stl main street or street mail us");
  EXPECT_EQ(tokens("st-louis", rules), tokens("stl"));
}

TEST(Synonyms, MayDeleteAWord) {
  const TextRules rules{.ignore_spaces = true, .synonyms = {{"inc", ""}, {"the", ""}}};
  EXPECT_EQ(normal("the acme inc group", rules), "acme group");
  EXPECT_EQ(normal("the inc", rules), "");
}

TEST(Synonyms, ThatCannotWorkAreRefused) {
  EXPECT_PRED2(mentions, refusal({.synonyms = {{" \u200b", "and"}}}), "never apply");
  EXPECT_PRED2(mentions, refusal({.ignore_case = true, .synonyms = {{"Bob", "rob"}, {"bob", "robert"}}}),
               R"("Bob" and "bob")");
  EXPECT_PRED2(mentions, refusal({.synonyms = {{"a", repeated("b", 1001)}}}), "1000 bytes");
  EXPECT_EQ(refusal({.ignore_case = true, .synonyms = {{"Bob", "Rob"}, {"bob", "rob"}}}), "");
}

TEST(TextValues, KeepWhatWasSent) {
  EXPECT_EQ(read(kEdit, text("niño")).original, "");
  EXPECT_EQ(read(kEdit, text("nin\u0303o")).original, "\"nin\u0303o\"");
  EXPECT_EQ(read(&kSimhash, text("a\"\\\n\t\r\x1f")).original, R"("a\"\\\n\t\r\u001f")");
  EXPECT_EQ(read(&kJaccard, json(R"([2,"\u0041",2])")).original, R"([2,"\u0041",2])");
  EXPECT_EQ(read(&kJaccard, {}).original, "");
}

TEST(TextValues, ThatAreBlankAreEmpty) {
  const TextRules rules{.unit = TokenUnit::chars, .ignore_punctuation = true};
  for (const Metric* metric : {kEdit, &kJaccard, &kSimhash}) {
    for (const std::string sent : {"", " \u00a0", "..."}) {
      const Read result = read(metric, text(sent), rules);
      EXPECT_EQ(result.value, "");
      EXPECT_EQ(result.original, '"' + sent + '"');
    }
  }
  EXPECT_EQ(read(&kSimhash, json("[]")).value, "");
  EXPECT_EQ(read(&kSimhash, json("[]")).original, "[]");
}

TEST(TextValues, ANumberIsItsDigits) {
  const Read number = read(kEdit, {Kind::integer, "12345"});
  EXPECT_EQ(number.value, "12345");
  EXPECT_EQ(number.original, "12345");
  EXPECT_EQ(read(&kJaccard, {Kind::real, "1.50"}).value, tokens("1.50"));
}

TEST(TextValues, OfTheWrongKindAreProblems) {
  EXPECT_PRED2(mentions, read(kEdit, json("[1]")).problem, "metric=jaccard");
  EXPECT_PRED2(mentions, read(kEdit, json("true")).problem, "true");
  EXPECT_PRED2(mentions, read(&kJaccard, json("{}")).problem, "a string or an array");
  for (const char* array : {"[1,1.5]", "[1,null]", "[1,[2]]", "[1,{}]", "[1,true]", "[1,1e3]"}) {
    EXPECT_PRED2(mentions, read(&kJaccard, json(array)).problem, "element 2");
  }
}

TEST(TextValues, HaveALimit) {
  std::string longest(kMaxValueSize, 'a');
  EXPECT_EQ(normal(longest).size(), kMaxValueSize);
  longest += 'a';
  EXPECT_PRED2(mentions, read(kEdit, text(longest)).problem, "16777215");
  const TextRules growing{.synonyms = {{"a", repeated("b", 1000)}}};
  EXPECT_PRED2(mentions, read(&kJaccard, text(repeated("a ", 17'000)), growing).problem, "16777215");
}

TEST(TextValues, HaveALimitOnMarksInARow) {
  const auto problem = [](formats::RawValue raw) {
    return read(&kJaccard, raw, {.ignore_punctuation = true}).problem;
  };
  EXPECT_EQ(problem(text(repeated("a" + repeated("\u0301", kMaxMarksInARow), 2))), "");
  EXPECT_PRED2(mentions, problem(text(repeated("\u0301.", kMaxMarksInARow + 1))), "1000 combining marks");
  for (const char* piece : {"\u0301\u200b", "\u0301ʼ", "\uff9e"})
    EXPECT_PRED2(mentions, problem(text(repeated(piece, kMaxMarksInARow + 1))), "1000 combining marks");
  EXPECT_PRED2(mentions, problem(json("[\"" + repeated("\\u0301", kMaxMarksInARow + 1) + "\"]")), "marks");
}

TEST(TextValues, OweNothingToTheOneBefore) {
  const TextRules rules{.shingle = 2, .ignore_case = true, .synonyms = {{"bob", "robert"}}};
  for (const Metric* metric : {kEdit, &kJaccard, &kSimhash}) {
    const auto parser = metric->parser({.metric = metric, .text = rules}, /*gives_originals=*/true);
    for (const formats::RawValue raw :
         {text("Bob É x y"), json(R"(["a",null])"), json("[7]"), text("z"), text("")}) {
      std::string problem;
      const formats::ParsedValue parsed = parser->parse(raw, problem);
      const Read fresh = read(metric, raw, rules);
      EXPECT_EQ(parsed.value, fresh.value);
      EXPECT_EQ(parsed.original, fresh.original);
    }
  }
}

// These are on disk. The numbers come from libxxhash, with the majority counted in Python.
TEST(StoredFormat, Fingerprints) {
  const auto bytes = [](std::initializer_list<std::uint64_t> words) {
    return std::string(reinterpret_cast<const char*>(words.begin()), 8 * words.size());
  };
  EXPECT_EQ(tokens("1 nin\u0303o fox"), bytes({0x2acc0017ba959fe5, 0xc1cfee97854b92cf, 0x3be008d88dc9c6f3,
                                               0xe1c4569aaff0d44f, 0xdf3ce784d856334d, 0x65cd25028f98f158}));
  EXPECT_EQ(tokens("the quick, brown fox jumps", {.shingle = 5}),
            bytes({0x574778e8ab1c2c01, 0x5c56c3be7c1f297e}));
  EXPECT_EQ(tokens(repeated("x", 300)), bytes({0x125237ea2ad7bc7a, 0xa5d1b4607dc83554}));
}

TEST(StoredFormat, Simhash) {
  const auto code = [](std::string_view sent) {
    std::uint64_t number = 0;
    const std::string value = read(&kSimhash, text(sent)).value;
    EXPECT_EQ(value.size(), sizeof number);
    value.copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  };
  std::string numbers;
  for (int i = 0; i < 1000; ++i) numbers += std::to_string(i) + ' ';
  EXPECT_EQ(code("fox"), 0xc1cfee97854b92cf);
  EXPECT_EQ(code("red fox fox"), 0x4181cc00010a0245);
  EXPECT_EQ(code("the quick brown fox jumps over the lazy dog"), 0x8200868208529263);
  EXPECT_EQ(code("niño café 42"), 0x1083db08c08f2097);
  EXPECT_EQ(code(numbers), 0x270b4418294cc752);
}

}  // namespace
}  // namespace nearjoin::index
