#include "formats/parquet/projection.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace serrate::parquet {
namespace {

using Field = Projection::Field;

Field Bind(const SchemaNode& node, const ArrowArray& type, std::span<const uint32_t> steps, bool is_kept) {
  Field field{&node, type.format};
  if (node.children.empty()) return field;
  // Only a kept column shows how its lists are laid out.
  if (node.format == "+l" && !(is_kept && type.format.starts_with("+w:"))) field.format = "+l";
  const std::vector<SchemaNode>& nodes = type.format == "+m" ? node.children[0].children : node.children;
  for (size_t at = 0; at < type.children.size(); ++at) {
    const SchemaNode& child = nodes.at(steps.empty() ? at : steps[0]);
    field.children.push_back(Bind(child, type.children[at], steps.subspan(steps.empty() ? 0 : 1), is_kept));
  }
  return field;
}

template <class Visit>
void ForEachLeaf(const Field& field, const Visit& visit) {
  if (field.children.empty()) visit(*field.node);
  for (const Field& child : field.children) ForEachLeaf(child, visit);
}

void PlaceLeaves(Field& field, const std::vector<Projection::Leaf>& leaves) {
  for (Field& child : field.children) PlaceLeaves(child, leaves);
  const auto number_of = [](const Projection::Leaf& leaf) { return leaf.node->leaf; };
  field.leaf = field.children.empty()
                   ? std::ranges::lower_bound(leaves, field.node->leaf, {}, number_of) - leaves.begin()
                   : field.children[0].leaf;
}

}  // namespace

Projection::Projection(std::shared_ptr<const Footer> file_footer, const std::vector<Request>& requests, uint32_t kept)
    : footer(std::move(file_footer)), kept_columns(kept) {
  const std::vector<SchemaNode>& all = footer->schema().columns;
  std::map<uint32_t, Leaf> by_number;
  for (const auto& [path, type] : requests) {
    const auto column = static_cast<uint32_t>(columns.size());
    columns.push_back(Bind(all.at(path.at(0)), type, std::span(path).subspan(1), column + kept >= requests.size()));
    ForEachLeaf(columns.back(), [&](const SchemaNode& node) { by_number.try_emplace(node.leaf, Leaf{&node, column}); });
  }
  for (const auto& [number, leaf] : by_number) leaves.push_back(leaf);
  for (Field& column : columns) PlaceLeaves(column, leaves);
  if (!leaves.empty() || all.empty()) return;
  const SchemaNode* first = all.data();
  while (!first->children.empty()) first = first->children.data();
  leaves.push_back({first, 0});
}

}  // namespace serrate::parquet
