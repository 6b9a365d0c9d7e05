/** A time zone. `offsets[i]` is added to the times from `starts[i]` on, and the last start ends them all. In seconds. */
export interface Zone {
  starts: number[];
  offsets: number[];
}

const secondsAt = (iso: string): number => Date.parse(iso) / 1000;
const UTC: Zone = { starts: [secondsAt('0001-01-01T00:00Z'), secondsAt('+010000-01-01T00:00Z')], offsets: [0] };
const [FIRST, END] = [secondsAt('1900-01-01T00:00Z'), secondsAt('2101-01-01T00:00Z')];
/** No zone has changed its clocks and changed them back within six days. */
const STEP_SECONDS = 6 * 86_400;

const zones = new Map([['UTC', UTC]]);

/** Intl tells only the offset at a given time, so each change is found by halving. */
function survey(format: Intl.DateTimeFormat): Zone {
  const offsetAt = (seconds: number): number => {
    const [, sign, ...parts] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?/.exec(format.format(seconds * 1000)) as string[];
    return parts.reduce((total, part) => total * 60 + Number(part ?? 0), 0) * (sign === '+' ? 1 : -1) + 0;
  };
  const zone = { starts: [FIRST], offsets: [offsetAt(FIRST)] };
  for (let low = FIRST; low < END - 1; ) {
    const offset = zone.offsets.at(-1);
    let high = Math.min(low + STEP_SECONDS, END - 1);
    if (offsetAt(high) !== offset) {
      while (high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (offsetAt(middle) === offset) low = middle;
        else high = middle;
      }
      zone.starts.push(high);
      zone.offsets.push(offsetAt(high));
    }
    low = high;
  }
  return { ...zone, starts: [...zone.starts, END] };
}

/** By the rules that this Node has. Undefined for a name that it does not know. */
export function zoneNamed(name: string): Zone | undefined {
  try {
    if (!zones.has(name)) {
      const format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset', hour: 'numeric' });
      zones.set(name, survey(format));
    }
    return zones.get(name);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
