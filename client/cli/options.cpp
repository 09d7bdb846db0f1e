#include "client/cli/options.h"

namespace nearjoin::cli {

Options settings_options() {
  return {
      {"metric", "NAME", "hamming (the default), levenshtein, osa, indel, jaccard, simhash or none"},
      {"radius", "N", "The largest distance that counts as a match; for all but jaccard"},
      {"similarity", "X", "The least similarity that counts as a match, such as 0.8; for jaccard"},
      {"bits", "N", "The width of a hash, from 1 to 4096"},
      {"tokens", "KIND", "How text becomes a set: words (the default), whitespace, words:N or chars:N"},
      {"ignore", "LIST", "Any of case,accents,punctuation,spaces"},
      {"synonyms", "JSON", R"(Words to replace, such as {"bob": "robert"})"},
      {"algorithm", "NAME", "By default auto; it changes the cost and never the answer"},
  };
}

Options row_options() {
  return {
      {"format", "NAME", "json, ndjson, csv, tsv or lines; by default what the file's extension says"},
      {"value_field", "NAMES", "The column or field to compare; several, with commas, are joined"},
      {"id_field", "NAME", "The column or field that names a row"},
      {"encoding", "NAME", "How hashes are written: hex (the default), decimal, binary or base64"},
      {"charset", "NAME", "The file's character set, such as windows-1252; by default UTF-8"},
      {"header", "LINE", "The line of a table's header, or none, which names the columns 1, 2, ..."},
      {"missing", "LIST", "The cells that mean no value; by default N/A, NULL and their like; '' for none"},
      {"escape", "NAME",
       "A quote in a cell is doubled (quote), follows a backslash, or is plain text (none)"},
  };
}

}  // namespace nearjoin::cli
