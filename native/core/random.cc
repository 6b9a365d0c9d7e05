#include "core/random.h"

namespace serrate {

std::vector<uint32_t> ShuffledOrder(RandomKey key, uint32_t count) {
  std::vector<uint32_t> order(count);
  for (uint32_t next = 0; next < count; ++next) {
    const uint64_t place = key[next].Below(uint64_t{next} + 1);
    order[next] = order[place];
    order[place] = next;
  }
  return order;
}

}  // namespace serrate
