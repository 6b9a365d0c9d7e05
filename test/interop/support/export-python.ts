import { join } from 'node:path';
import { runPython } from './python.ts';

if (!process.env.SERRATE_EXPORT_ENV) throw new Error('Run "npm run test:interop".');

/** As `runPython`, with TensorFlow and the SageMaker SDK. Importing either takes seconds, so do much in one call. */
export function runExportPython(source, args) {
  return runPython(source, args, join(process.env.SERRATE_EXPORT_ENV, 'bin/python'));
}
