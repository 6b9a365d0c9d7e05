import type { EncodeSettings } from '../options.ts';

/** A server may pass a new seed with every call. */
const MOST_SERIES = 4096;

/** Numbers the calls that name no step, so that each draws anew: from 0, for each mode, seed and epoch. */
export class StepCounter {
  readonly #next = new Map<string, number>();

  take<Settings extends Pick<EncodeSettings, 'mode' | 'seed' | 'epoch' | 'step'>>(settings: Settings): Settings {
    const { mode = 'predict', seed = 0, epoch = 0 } = settings;
    if (mode === 'predict' || settings.step !== undefined) return settings;
    const series = `${mode} ${seed} ${epoch}`;
    const step = this.#next.get(series) ?? 0;
    // Putting it last lets the series that was used longest ago go first.
    this.#next.delete(series);
    if (this.#next.set(series, step + 1).size > MOST_SERIES)
      this.#next.delete(this.#next.keys().next().value as string);
    return { ...settings, step };
  }
}
