#pragma once

#include "index/kernels/edit_distance.h"
#include "index/schemes/keyed/key_generator.h"

// The verifier and the algorithms for edit distance, a file each.
namespace nearjoin::index::edit {

std::unique_ptr<keyed::Verifier> verifier(EditModel model, const Settings& settings);

SchemeFactory splitting(EditModel model);
SchemeFactory subsequence(EditModel model);
SchemeFactory ball1(EditModel model);
SchemeFactory ball2(EditModel model);
SchemeFactory anchors(EditModel model);

inline std::vector<SchemeFactory> schemes(EditModel model) {
  return {keyed::naive(), splitting(model), subsequence(model), ball1(model), ball2(model), anchors(model)};
}

}  // namespace nearjoin::index::edit
