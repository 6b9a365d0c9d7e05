// The option `where`, as a graph of its own.
import type { Graph } from '../addon/graph.ts';
import { SerrateError } from '../core/error.ts';
import { compileExpression, type FindColumn } from '../ops/expression/compile.ts';
import { read } from '../ops/expression/operand.ts';
import { inputsOf, type Term } from '../ops/term.ts';
import { graphOf } from './graph.ts';
import type { Output } from './outputs.ts';

function refuse(message: string): never {
  throw new SerrateError('BAD_OPTION', `options.where: ${message}`);
}

/** Its numbers, of which 0 and a missing one are false. */
export function whereTerm(text: string, findColumn: FindColumn): Term {
  const operand = compileExpression(text, findColumn, refuse);
  if (operand.type === 'text')
    refuse(`at character 1, this is text, which is neither true nor false. Compare it, as in kind == 'a'.`);
  return { op: { op: 'result', as: 'number', subject: '"where"' }, inputs: [read(operand, 'number')] };
}

/** native/pipeline/where.h runs it. Its inputs are those of the term. */
export function whereGraph(term: Term): Graph {
  const output: Output = {
    name: 'where',
    role: 'label',
    type: 'float32',
    columns: ['where'],
    terms: [term],
    encoder: { op: 'floatLabel' },
    ifLists: 'needs one answer a row, and has a list of them. Use contains, length or sum.',
  };
  const graph = graphOf({ outputs: [output], inputs: inputsOf([term]) });
  // Nothing is encoded, so it ends with the check of the column's shape.
  return { ...graph, nodes: graph.nodes.slice(0, -1), outputs: [] };
}
