import { sharesOf } from '../../plan/shards/schedule.ts';

/** Consecutive records that go to one part. */
export interface PartRecords {
  part: number;
  records: number;
  isLast: boolean;
}

/** Divides the next count of records among the parts. Parts never end up more than one record apart. */
export type Partitioner = (records: number) => PartRecords[];

/** Fills part after part, so it needs the total in advance. */
export function partitionInOrder(total: number, parts: number): Partitioner {
  const room = sharesOf(total, parts);
  let part = 0;
  return (count) => {
    const assigned: PartRecords[] = [];
    for (let left = count; left > 0 && part < parts; ) {
      const records = Math.min(left, room[part]);
      room[part] -= records;
      left -= records;
      if (records > 0) assigned.push({ part, records, isLast: room[part] === 0 });
      if (room[part] === 0) part++;
    }
    return assigned;
  };
}

/** For when the total is not known. */
export function partitionRoundRobin(parts: number): Partitioner {
  let assigned = 0;
  return (count) => {
    const first = assigned;
    assigned += count;
    const shares = sharesOf(count, Math.min(count, parts));
    return shares.map((records, at) => ({ part: (first + at) % parts, records, isLast: false }));
  };
}
