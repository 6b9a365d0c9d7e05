import { sharesOf } from '../../plan/shards/schedule.ts';

/** Consecutive records that go to one part. */
export interface Hand {
  part: number;
  records: number;
  isLast: boolean;
}

/** Gives the hands for each next count of records. Parts never end up more than one record apart. */
export type Dealer = (records: number) => Hand[];

/** Fills part after part, which takes knowing the total. */
export function dealInOrder(total: number, parts: number): Dealer {
  const room = sharesOf(total, parts);
  let part = 0;
  return (count) => {
    const hands: Hand[] = [];
    for (let left = count; left > 0 && part < parts; ) {
      const records = Math.min(left, room[part]);
      room[part] -= records;
      left -= records;
      if (records > 0) hands.push({ part, records, isLast: room[part] === 0 });
      if (room[part] === 0) part++;
    }
    return hands;
  };
}

export function dealInTurn(parts: number): Dealer {
  let dealt = 0;
  return (count) => {
    const first = dealt;
    dealt += count;
    const shares = sharesOf(count, Math.min(count, parts));
    return shares.map((records, at) => ({ part: (first + at) % parts, records, isLast: false }));
  };
}
