#include "index/matching/plain_words.h"

#include "base/text.h"
#include "base/text_map.h"
#include "index/text/words.h"

namespace nearjoin::index::matching {
namespace {

ViewMap<bool> set_of(std::string_view words) {
  ViewMap<bool> set;
  for_each_word(words, [&](std::string_view word) { set.emplace(word, true); });
  return set;
}

}  // namespace

std::string_view PlainWords::of(std::string_view cell) {
  plain_.clear();
  if (cell.empty() || rewriter_.rewrite(cell) != Rewriter::Result::done) return {};
  find_words(cell, words_);
  for (const std::string_view word : words_) append_part(plain_, word);
  return plain_;
}

bool is_given_name(std::string_view word) {
  static const ViewMap<bool> names = set_of(
      "aaron adam adrian agnes ahmed alan albert alberto alejandro alessandro alex alexander alexandra "
      "alexandre alfred ali alice alicia alison amanda amber amelia amy ana andre andrea andreas andrew "
      "angela ann anna anne anthony antonio arthur ashley ava barbara ben benjamin bernard beth betty "
      "brandon brian bruce camille carl carlos carmen carol caroline catherine charles charlie charlotte "
      "chloe chris christian christina christine christopher claire clara claudia cynthia daniel daniela "
      "david deborah dennis diana diego dieter dmitri donald donna dorothy dylan edward elena elizabeth "
      "ella ellen emily emma eric erik ethan eva evelyn fatima felix fernando francesca francesco francis "
      "francisco francois frank frederick gabriel gary george georgia gerhard giovanni giulia giuseppe "
      "grace hannah hans harry heather heinz helen helga henry hugo ian ingrid irene isaac isabel "
      "isabella isabelle ivan jack jacob jacques james jan jane janet jason javier jean jeffrey jennifer "
      "jessica joan joao johan johann johannes john jonas jonathan jorge jose joseph joshua juan judith "
      "julia julian julie jurgen justin karen karin karl kate katherine kathleen kenneth kevin kimberly "
      "klaus lars laura lauren lea lena leo liam lily linda lisa louis louise luca lucas lucia lucy luis "
      "lukas luke madison manfred manuel marc marco margaret maria marie mario mark marta martha martin "
      "mary matteo matthew matthias max megan melissa mia michael michel michelle miguel mohamed mohammed "
      "monica monika muhammad nancy natalie nathan nicholas nicolas nicole nina noah olga oliver olivia "
      "omar oscar pablo pamela paolo patricia patrick paul paula pedro peter petra philip philippe pierre "
      "priya rachel rafael rahul raymond rebecca renate richard robert roberto roger ronald rosa ruby "
      "ruth ryan sabine sam samantha samuel sandra sara sarah scott sean sebastian sergei sharon simon "
      "sofia sophia sophie stefan stephanie stephen steven susan susanne teresa thomas tim timothy tom "
      "tyler ursula uwe victor victoria vincent walter werner william wolfgang zoe ");
  return names.contains(word);
}

bool is_legal_form(std::string_view word) {
  static const ViewMap<bool> forms = set_of(kLegalForms);
  return forms.contains(word);
}

bool is_kind_of_street(std::string_view word) {
  static const ViewMap<bool> kinds = set_of(
      "allee ave avenida avenue blvd boulevard calle chemin close court crescent dr drive lane ln place "
      "platz rd road rua rue square st str terrace via way ");
  return kinds.contains(word) || word.ends_with("street") || word.ends_with("strasse") ||
         word.ends_with("straat") || word.ends_with("weg") || word.ends_with("gatan");
}

}  // namespace nearjoin::index::matching
