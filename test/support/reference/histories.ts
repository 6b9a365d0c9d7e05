// Histories, the plain way: each user's events are sorted, and every row is cut from that list.

function userRows(events, { holdOut = 0, maxLength = Infinity, stride }) {
  const windowTo = (end) => ({ own: events[0], history: events.slice(Math.max(0, end - maxLength), Math.max(0, end)) });
  const rows = ['test', 'validate'].slice(0, holdOut).map((split, back) => [split, windowTo(events.length - back)]);
  for (let end = events.length - holdOut; end > 0; end -= stride) {
    rows.push(['train', windowTo(end)]);
    if (stride === undefined || end <= maxLength) break;
  }
  return rows.filter(([, { history }]) => history.length > 0);
}

function eventRows(events, { holdOut = 0, maxLength }) {
  return events.map((own, at) => [
    ['test', 'validate'].slice(0, holdOut)[events.length - 1 - at] ?? 'train',
    { own, history: events.filter(({ time }) => time < own.time).slice(-maxLength) },
  ]);
}

/** `[split, { own, history }]` for each row, from events that have a `user` and a `time`. */
export function plainHistories(events, options) {
  return [...new Set(events.map(({ user }) => user))].flatMap((user) => {
    const sorted = events.filter((event) => event.user === user).sort((a, b) => a.time - b.time);
    const rows = (options.per === 'event' ? eventRows : userRows)(sorted, options);
    return rows.filter(([, { history }]) => history.length >= (options.minLength ?? 0));
  });
}
