#include "storage/partitions/manifest.h"

#include <gtest/gtest.h>

namespace nearjoin::storage {
namespace {

TEST(Manifest, APartitionOutsideItsSetsIsDamage) {
  Manifest manifest{.options = {.sets = 2}, .partitions = {{.set = 1}}};
  EXPECT_EQ(Manifest::decode(manifest.encode()).partitions.at(0).set, 1U);
  manifest.partitions[0].set = 2;
  EXPECT_THROW(Manifest::decode(manifest.encode()), Error);
}

}  // namespace
}  // namespace nearjoin::storage
