import type { Part } from '../../sources/part.ts';
import { closeParts } from '../../sources/source.ts';
import type { BatchStream } from '../pipeline/batch-stream.ts';
import type { Progress, Run } from '../pipeline/run.ts';

const dropped = new FinalizationRegistry<PassResources>((resources) => resources.close().catch(() => {}));

/** What a pass must let go of. The addon keeps all this alive, so none of it may lead back to the loader. */
export class PassResources {
  readonly stop = new AbortController();
  parts: Part[] = [];
  run: Run | undefined;
  stream: BatchStream | undefined;

  /** Once the iterator has been collected, nothing can ask for a batch. */
  closeAfter<T extends object>(iterator: T): T {
    dropped.register(iterator, this);
    return iterator;
  }

  async close(): Promise<void> {
    this.stop.abort();
    await Promise.all([this.run?.close(), closeParts(this.parts.splice(0))]);
    await this.stream?.discard();
  }
}

/** A callback often holds its own loader. The loader holds it in turn, so a run need not. */
export function weakly(onProgress: (progress: Progress) => void): (progress: Progress) => void {
  const held = new WeakRef(onProgress);
  return (progress) => held.deref()?.(progress);
}
