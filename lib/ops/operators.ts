import type { Handle } from '../addon/handles.ts';
import type { ExpressionOperator } from './expression/operand.ts';
import type { IdsOperator } from './ids.ts';
import type { KeyRule } from './keys.ts';
import type { LabelOperator } from './labels.ts';
import type { DenseOperator } from './numbers.ts';
import type { ShapingOperator } from './shape.ts';
import type { PickOperator } from './statistic.ts';

/** One whose result can go into a batch. */
export type EncodingOperator = DenseOperator | IdsOperator | LabelOperator | { op: 'keepText' };

/** The parameters of each operator in native/ops/operators.h. */
export type Operator =
  | EncodingOperator
  | ShapingOperator
  | PickOperator
  | ExpressionOperator
  | { op: 'checkShape'; maxDepth: number; ifDeeper: string; ifMaps?: string; ifNumbers?: string }
  | { op: 'checkAligned'; otherName: string; dropsLastStep?: boolean }
  | { op: 'joinRows'; index: Handle<'join'>; table: string; refusesUnmatched: boolean }
  | { op: 'joined'; index: Handle<'join'>; column: number; subject: string; listLevels: number }
  | { op: 'eventKey'; of: 'user' | 'time' }
  | { op: 'chooseRows'; isChosen: number[] }
  | { op: 'cross'; keys: KeyRule };
