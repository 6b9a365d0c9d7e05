#include "sampling/user_items.h"

#include <algorithm>

#include "table/table_cells.h"

namespace serrate {
namespace {

enum Input : uint8_t { kUser, kItem, kWeight };

struct Edge {
  uint32_t user;
  uint32_t item;
  double weight;
};

}  // namespace

UserItems ReadUserItems(const TableColumns& source, const EdgeRule& rule, const Vocabulary& items, KeyNumbers& users) {
  const VocabularyView numbers = items.View();
  std::vector<Edge> edges;
  edges.reserve(source.table->rows());
  ForEachRow(source, [&](const TableRow& row) {
    KeyBuffer buffer;
    const uint32_t user = users.Add(row.Key(kUser, rule.user_type, buffer));
    const double weight = rule.has_weights ? row.Weight(kWeight) : 1;
    const Bytes key = row.Key(kItem, rule.item_type, buffer);
    const int32_t item = numbers.Find(WordOf(key), key);
    if (item != kAbsent) edges.push_back({user, static_cast<uint32_t>(item), weight});
    if (item == kAbsent && rule.needs_items) {
      row.Refuse(kItem, Quoted(TextOf(key)) + " is not in the item table. Add it there, or remove the edge.");
    }
  });
  std::stable_sort(edges.begin(), edges.end(), [](const Edge& a, const Edge& b) {
    return a.user != b.user ? a.user < b.user : a.weight > b.weight;
  });

  UserItems lists;
  std::vector<uint32_t> last_users(items.size(), kNoIndex);
  auto edge = edges.begin();
  for (uint32_t user = 0; user < users.size(); ++user) {
    for (; edge != edges.end() && edge->user == user; ++edge) {
      if (std::exchange(last_users[edge->item], user) != user) lists.items.push_back(edge->item);
    }
    lists.starts.push_back(static_cast<uint32_t>(lists.items.size()));
  }
  return lists;
}

}  // namespace serrate
