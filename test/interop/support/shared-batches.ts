import { fit } from 'serrate';
import { sampledClicks, sampledSpecs } from '../../support/sampled-batches.ts';
import { shapesFile, shapesSpec, writeAll } from '../../support/written-files.ts';

/** A batch of each form, left on the device, beside a file that holds the same. */
export async function shareEveryForm() {
  const sources = [
    [shapesSpec, shapesFile],
    [{ ...shapesSpec, idType: 'int64' }, shapesFile],
    ...Object.values(sampledSpecs).map((spec) => [spec, sampledClicks]),
  ];
  const cases = [];
  for (const [spec, source] of sources) {
    const encoder = await fit(spec, source, { device: 'cuda' });
    for await (const batch of encoder.batches(source, { mode: 'train', output: 'device' })) {
      const host = batch.toHost();
      cases.push({ encoder, batch, host, shared: batch.share(), file: (await writeAll('x.arrow', [host])).path });
    }
  }
  return cases;
}

export const forPython = (cases) => cases.map(({ shared, file }) => ({ shared, file }));

export const PRELUDE = `import dataclasses, serrate, torch
from serrate.torch import SharedBatches
def plain(batch):
    return dataclasses.asdict(batch.map(lambda tensor: [str(tensor.dtype), list(tensor.shape), tensor.tolist()]))
def stored(path):
    return plain(next(serrate.read_batches(path)).map(torch.from_numpy))
def refusal(shared):
    try:
        with SharedBatches() as batches: batches.open(shared)
    except serrate.SerrateError as error: return str(error)
`;
