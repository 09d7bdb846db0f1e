#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/text/rewriter.h"

namespace nearjoin::index::matching {

// Gives a cell's words as a learnt rule sees them: without case, accents or punctuation. For one thread.
class PlainWords {
 public:
  // With one space between words. The text lasts until the next call.
  std::string_view of(std::string_view cell);

 private:
  Rewriter rewriter_{{.ignore_case = true, .ignore_accents = true, .ignore_punctuation = true},
                     Cut::into_words};
  std::vector<std::string_view> words_;
  std::string plain_;
};

template <typename Visit>
void for_each_word(std::string_view plain, const Visit& visit) {
  while (!plain.empty()) {
    const std::size_t end = std::min(plain.find(' '), plain.size());
    visit(plain.substr(0, end));
    plain.remove_prefix(std::min(end + 1, plain.size()));
  }
}

inline constexpr std::string_view kLegalForms =
    "ab ag aps bv bvba co company corp corporation gmbh inc incorporated kg kk limited llc llp lp ltd "
    "ltda nv oy oyj plc pte pty pvt sa sarl sas spa srl ";

// A few common words tell what a column holds, whatever it is called.
bool is_given_name(std::string_view word);
bool is_legal_form(std::string_view word);
bool is_kind_of_street(std::string_view word);

}  // namespace nearjoin::index::matching
