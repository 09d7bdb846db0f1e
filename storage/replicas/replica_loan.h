#pragma once

#include "storage/memory/charge.h"
#include "storage/state/collection_state.h"

namespace nearjoin::storage {

// Working memory that is borrowed from the replicas' share. Where a collection is far larger than that share,
// its cold replicas spare bulk work few reads, and larger batches spare it many.
class ReplicaLoan {
 public:
  explicit ReplicaLoan(CollectionState& state) : state_(state), charge_(state.shared().budget.lent) {}
  ~ReplicaLoan();

  // Whether the collection is so large.
  static bool pays(const Version& version);

  // Borrows up to so many bytes in all, of what is free and what the collection's cold replicas hold. It
  // drops those at once.
  void renew(std::uint64_t wanted);
  std::uint64_t bytes() const { return charge_.bytes(); }

 private:
  // The most that it could borrow, if replicas of so many bytes were gone.
  std::uint64_t available(std::uint64_t freed) const;

  CollectionState& state_;
  Charge charge_;
};

}  // namespace nearjoin::storage
