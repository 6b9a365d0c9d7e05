import type { OutputPlan } from '../../addon/graph.ts';
import type { BatchField } from '../../addon/records.ts';
import { offsetsOf } from '../../arrow/lists.ts';
import { fieldsOf } from '../../batch/fields.ts';
import type { BatchShape } from '../../batch/layout.ts';
import type { Batch } from '../../batch/types.ts';
import { SerrateError } from '../../core/error.ts';
import type { SchemaFeature } from './tf-schema.ts';

export const isMultiValued = ({ role, isSequence, hasSeparator, isWeighted }: OutputPlan): boolean =>
  Boolean(isSequence || (role === 'sparse' && (hasSeparator === true || isWeighted)));

/** The features of an export's records. Where a spec leaves it open, one is a list once any row has shown it to be. */
export class ExampleFeatures {
  readonly #prebatch: number;
  readonly #features = new Map<string, SchemaFeature>();

  constructor(prebatch: number) {
    this.#prebatch = prebatch;
  }

  /** By name. */
  get all(): SchemaFeature[] {
    return [...this.#features.values()].sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
  }

  fieldsOf(batch: Batch, shape: BatchShape): BatchField[] {
    const fields = fieldsOf(batch, shape).flatMap(({ output, ...field }) => {
      const { name, weights, offsets } = field;
      const { sequences } = (output.group && batch.items) ?? batch;
      const sequence = output.isSequence ? sequences[name] : undefined;
      const own: BatchField[] = [field];
      if (weights !== undefined) own.push({ name: `${name}_weights`, values: weights, offsets });
      if (sequence?.kind === 'sparse' && sequence.stepLengths !== undefined) {
        own.push({ name: `${name}_step_lengths`, values: sequence.stepLengths, offsets: offsetsOf(sequence.steps) });
      }
      return own.map((one) => ({ ...one, isList: isMultiValued(output) || offsets !== undefined }));
    });
    for (const [at, field] of fields.entries()) {
      const { name } = field;
      if (fields.findIndex((other) => other.name === name) < at) {
        throw new SerrateError('BAD_SPEC', `a record has one "${name}", and the spec gives two. Rename one.`);
      }
      this.#note(field, field.isList);
    }
    return fields;
  }

  #note({ name, values, width = 1 }: BatchField, isList: boolean): void {
    if (isList && this.#prebatch > 1) {
      const message = `"${name}" lacks a value, or has several, in the item table. Give it a "fill", or set prebatch to 1.`;
      throw new SerrateError('BAD_DATA', message);
    }
    const shape = isList || this.#features.get(name)?.shape === null ? null : [this.#prebatch, width];
    this.#features.set(name, { name, type: values instanceof Float32Array ? 'float32' : 'int64', shape });
  }
}
