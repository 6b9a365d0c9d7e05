// Writes spec.schema.json from the schema that validates specs, or with a path, writes there instead.
import { writeFileSync } from 'node:fs';
import { z } from 'zod';
import { specSchema } from '../lib/spec/schema.ts';

const path = process.argv[2] ?? new URL('../spec.schema.json', import.meta.url);
const anyOf = [
  { required: ['features'], properties: { features: { type: 'array', minItems: 1 } } },
  { required: ['edges'] },
];
// Draft 7 is the newest that every editor reads. A custom check is described by its `meta`.
const schema = z.toJSONSchema(specSchema.meta({ title: 'Serrate spec', anyOf }), {
  target: 'draft-7',
  io: 'input',
  unrepresentable: 'any',
});
writeFileSync(path, `${JSON.stringify(schema, null, 2)}\n`);
