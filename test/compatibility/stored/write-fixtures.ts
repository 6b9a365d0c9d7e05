// Stores one of everything with today's Serrate.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildTree, createEncoder, fit, fitShard, openWriter } from 'serrate';
import { numberedSource, numberedSpec, passesOver } from '../../support/numbered-sources.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { clickSpec, clickTable, REQUESTS, SIZES, TRAINING } from './clicks.ts';
import { FILE_FORMS, MEMORY_FORMS, PART_ROWS, PASSES, rowsFolder, STEPS_TAKEN, sourceOf } from './passes.ts';
import { GRAPH_SPEC, SHOP_FILES, SHOP_SPECS, TREE_OPTIONS } from './shop.ts';

const CPU = { device: 'cpu' };

async function saveEncoder(path, spec, source) {
  const encoder = await fit(spec, source, CPU);
  await encoder.save(path);
  return encoder;
}

async function saveParts(path, spec, source) {
  for (const index of [0, 1]) await fitShard(spec, source, { shard: { index, count: 2 }, out: join(path, `${index}`) });
}

async function saveBatches(path, loader) {
  const writer = await openWriter(path);
  for await (const batch of loader) await writer.write(batch);
  await writer.close();
}

async function saveClicks(out) {
  const [spec, training] = [clickSpec('sizes.json'), clickTable(TRAINING)];
  const encoder = await saveEncoder(join(out, 'encoder'), spec, training);
  await saveParts(join(out, 'parts'), spec, training);
  await saveBatches(join(out, 'clicks.arrow'), encoder.batches(clickTable(REQUESTS), { keep: ['color'] }));
}

async function saveShop(out) {
  await buildTree('items.csv', { ...TREE_OPTIONS, out: 'tree' });
  cpSync('tree', join(out, 'tree'), { recursive: true });
  await saveEncoder(join(out, 'tdm'), SHOP_SPECS.tdm, 'orders.csv');
  await saveEncoder(join(out, 'sequence'), SHOP_SPECS.sequence, 'orders.csv');
  await saveEncoder(join(out, 'edges'), GRAPH_SPEC, 'graph.csv');
  const negative = await saveEncoder(join(out, 'negative'), SHOP_SPECS.negative, 'orders.csv');
  await saveParts(join(out, 'negative-parts'), SHOP_SPECS.negative, 'orders.csv');
  await saveBatches(join(out, 'negative.arrows'), negative.batches('request.csv'));
}

/** Beside each state are the rows of each rank's batches: those `read` before it, and those `left`. */
async function saveStates(out) {
  for (const form of FILE_FORMS) cpSync(numberedSource(form, PART_ROWS), rowsFolder(out, form), { recursive: true });
  const encoder = await createEncoder(numberedSpec, CPU);
  const lines = [];
  for (const form of [...FILE_FORMS, ...MEMORY_FORMS]) {
    for (const [pass, options] of Object.entries(PASSES)) {
      const ranks = await passesOver(encoder, sourceOf(out, form), options);
      const read = ranks.map(({ batches }) => batches.slice(0, STEPS_TAKEN));
      const left = ranks.map(({ batches }) => batches.slice(STEPS_TAKEN));
      lines.push(JSON.stringify({ form, pass, read, left, state: ranks[0].states[STEPS_TAKEN] }));
    }
  }
  writeFileSync(join(out, 'states.json'), `[\n${lines.join(',\n')}\n]\n`);
}

/** Runs `action` among the input files, so that specs can name them by relative paths. */
export async function amongInputs(action) {
  const before = process.cwd();
  process.chdir(scratchFolder({ ...SHOP_FILES, 'sizes.json': SIZES }));
  return action().finally(() => process.chdir(before));
}

/** Fails where the folder exists, since fixtures are never made again. */
export async function writeFixtures(folder) {
  const out = resolve(folder);
  mkdirSync(out);
  await amongInputs(async () => {
    for (const save of [saveClicks, saveShop, saveStates]) await save(out);
  });
}
