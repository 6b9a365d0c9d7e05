import type { Graph, GraphNode, SamplingPlan } from '../addon/graph.ts';
import type { Operator } from '../ops/operators.ts';
import { compileShaping } from '../ops/shape.ts';
import { partsOf, ROW_HASH, type Term } from '../ops/term.ts';
import type { Output } from './outputs.ts';
import type { StatisticNodes } from './statistics.ts';
import { termsOf } from './terms.ts';

/** Outputs, and the source's columns in the order that a reader gives them. */
export interface GraphRecipe {
  outputs: readonly Output[];
  /** Kept columns come last, apart from any of the same name that are encoded. */
  inputs: readonly string[];
  sampling?: SamplingPlan;
}

/** Collects nodes. One that is asked for again is not added again, so that outputs share their common work. */
class Nodes {
  readonly all: GraphNode[] = [];
  readonly #inputCount: number;
  readonly #values = new Map<string, number>();
  readonly #vocabularies = new Map<unknown, number>();

  constructor(inputCount: number) {
    this.#inputCount = inputCount;
  }

  /** Gives the number of its result. */
  add({ name, ifMissing }: Output, op: Operator, ...inputs: number[]): number {
    const vocabulary = 'vocabulary' in op ? op.vocabulary : undefined;
    if (!this.#vocabularies.has(vocabulary)) this.#vocabularies.set(vocabulary, this.#vocabularies.size);
    const key = JSON.stringify([op, inputs, this.#vocabularies.get(vocabulary)]);
    if (!this.#values.has(key))
      this.#values.set(key, this.#inputCount + this.all.push({ op, inputs, name, ifMissing }) - 1);
    return this.#values.get(key) as number;
  }
}

function deepestOf({ role, isSequence, ifLists }: Output): { maxDepth: number; ifDeeper: string } {
  if (ifLists !== undefined) return { maxDepth: 0, ifDeeper: ifLists };
  if (role === 'key' && isSequence)
    return { maxDepth: 1, ifDeeper: 'needs one item a step, and the column holds lists of lists. Flatten it.' };
  if (role === 'key' || role === 'label')
    return { maxDepth: 0, ifDeeper: 'needs one value a row, and the column holds lists. Use a column of scalars.' };
  return { maxDepth: isSequence ? 2 : 1, ifDeeper: 'cannot read lists of lists. Set "sequence" on it.' };
}

function shapeCheckOf(output: Output): Operator {
  const ifNumbers =
    'is "weighted", which needs id:weight text or maps, and the column holds numbers. Remove "weighted".';
  return {
    op: 'checkShape',
    ...deepestOf(output),
    ...(output.role === 'dense' && { ifMaps: 'is dense, and the column holds maps. Make it sparse.' }),
    ...(output.isWeighted && { ifNumbers }),
  };
}

/** Each sequence with the one that it must have as many steps as, where both are read from the input. */
function alignedPairs(outputs: readonly Output[]): [own: Output, other: Output][] {
  const sequences = outputs.filter(({ role, isSequence, encoder }) => isSequence && role !== 'key' && encoder);
  const byName = new Map(sequences.map((output) => [output.name, output]));
  return sequences.flatMap((own): [Output, Output][] => {
    const other = byName.get(own.shaping?.sequence?.alignedWith ?? '');
    return other === undefined ? [] : [[own, other]];
  });
}

/** The nodes are in the order of their outputs, which is the order in which a bad row's faults are found. */
export function graphOf({ outputs, inputs, sampling }: GraphRecipe): Graph {
  const readsRowHashes =
    outputs.some(({ statistic }) => statistic?.readsFold) ||
    partsOf(outputs.flatMap(({ terms = [] }) => terms)).has(ROW_HASH);
  const inputCount = inputs.length + Number(readsRowHashes);
  const nodes = new Nodes(inputCount);
  const termValues = new Map<Term, number>([[ROW_HASH, inputs.length]]);
  const numberOf = (term: Term): number => termValues.get(term) as number;
  const places = inputs.map((name, place) => [name, place] as const);
  const [lastPlaces, firstPlaces] = [new Map(places), new Map(places.toReversed())];
  const pairs = alignedPairs(outputs);
  const stepCounts = new Map<Output, number | undefined>(pairs.flat().map((output) => [output, undefined]));
  let relations = 0;

  const addTerms = (output: Output): number[] => {
    const terms = termsOf(output);
    for (const term of partsOf(terms.filter((own) => !termValues.has(own)))) {
      if (termValues.has(term)) continue;
      if ('input' in term) termValues.set(term, firstPlaces.get(term.input) as number);
      else if ('op' in term) termValues.set(term, nodes.add(output, term.op, ...term.inputs.map(numberOf)));
    }
    return terms.map(numberOf);
  };

  /** Gives the inputs of the encoder. */
  const addStatistic = (output: Output, { fitted, summedLabel, readsFold }: StatisticNodes, keys: number): number[] => {
    const hashes = readsFold ? [inputs.length] : [];
    if (fitted) return [nodes.add(output, fitted.pick, nodes.add(output, fitted.lookup, keys), ...hashes)];
    const label = outputs.find(({ samplerRole, name }) => samplerRole === 'label' && name === summedLabel);
    return label ? [keys, addOutput(label) as number, ...hashes] : [keys];
  };

  const addOutput = (output: Output): number | undefined => {
    const { role, shaping, crossKeys, encoder } = output;
    if (encoder === undefined) return undefined;
    const add = nodes.add.bind(nodes, output);
    const isWhole = role === 'kept' && output.terms === undefined;
    let values = isWhole ? [lastPlaces.get(output.columns[0]) as number] : addTerms(output);
    if (!isWhole) for (const column of values) add(shapeCheckOf(output), column);
    if (shaping !== undefined) {
      const parts = values.map((column) => compileShaping(add, column, shaping, stepCounts.has(output)));
      if (stepCounts.has(output)) stepCounts.set(output, parts[0].steps);
      values = parts.map(({ shaped }) => shaped);
    }
    if (crossKeys !== undefined) values = [add({ op: 'cross', keys: crossKeys }, ...values)];
    if (output.relations !== undefined)
      values = [add({ op: 'chooseRows', isChosen: output.relations }, values[0], relations)];
    if (output.statistic !== undefined) values = addStatistic(output, output.statistic, values[0]);
    const value = add(encoder, ...values);
    if (output.samplerRole === 'relation') relations = value;
    return value;
  };

  const wired = outputs.map((output) => ({ ...output, value: addOutput(output) }));
  for (const [own, other] of pairs) {
    const counts = [own, other].map((output) => stepCounts.get(output) as number);
    nodes.add(own, { op: 'checkAligned', otherName: other.name, dropsLastStep: own.dropsLastStep }, ...counts);
  }
  return { inputCount, readsRowHashes, nodes: nodes.all, outputs: wired, sampling };
}
