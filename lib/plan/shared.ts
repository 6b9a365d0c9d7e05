import type { Graph, GraphNode } from '../addon/graph.ts';

/**
 * The same graph for chunks whose inputs at those places have one row, which all rows share. Whatever follows from
 * these and from constants alone is then one row too, and is repeated where it meets the rows' own values.
 */
export function withSharedInputs(graph: Graph, places: readonly number[] = []): Graph {
  if (places.length === 0) return graph;
  const nodes: GraphNode[] = [];
  const add = (node: GraphNode): number => graph.inputCount + nodes.push(node) - 1;
  const repeat = (value: number, like: number): number =>
    add({ op: { op: 'repeat' }, inputs: [value, like], name: '' });
  const everyRow = add({ op: { op: 'constant' }, inputs: [], name: '' });

  /** The new number of each value. */
  const values = Array.from({ length: graph.inputCount }, (_, input) => input);
  const shared = new Set(places);
  const repeated = new Map<number, number>();
  const forEveryRow = (value: number): number => {
    if (shared.has(value) && !repeated.has(value)) repeated.set(value, repeat(value, everyRow));
    return repeated.get(value) ?? value;
  };
  for (const node of graph.nodes) {
    const { op } = node.op;
    const inputs = node.inputs.map((input) => values[input]);
    const isShared = op === 'constant' || (inputs.length > 0 && inputs.every((input) => shared.has(input)));
    // One list can be searched for the key of each row.
    const wired = inputs.map((input, at) => (isShared || (op === 'find' && at === 0) ? input : forEveryRow(input)));
    const result = add({ ...node, inputs: wired });
    const value = op === 'constant' ? repeat(result, places[0]) : result;
    if (isShared) shared.add(value);
    values.push(value);
  }
  const outputs = graph.outputs.map((output) => ({ ...output, value: values[output.value ?? -1] }));
  return { ...graph, nodes, outputs };
}
