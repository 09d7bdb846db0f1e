// ball1: a string is stored under itself, and a query probes every string within the radius.

#include "index/schemes/edit/ball.h"

namespace nearjoin::index::edit {

SchemeFactory ball1(EditModel model) {
  return ball_factory("ball1", ShortKeys::of<OneKeyEach<keyed::key_of>>(model));
}

}  // namespace nearjoin::index::edit
