/** @import { Spec } from 'serrate' */

/**
 * Whether a user likes a movie, from MovieLens's files as they come. A request needs only the two ids and the time.
 * @param {string} movies The path of movies.csv.
 * @returns {Spec}
 */
export function movieLensSpec(movies) {
  const rate = /** @type {const} */ ({ kind: 'dense', statistic: { method: 'target', label: 'liked' } });
  const standard = /** @type {const} */ ({ method: 'zscore' });
  return {
    joins: [{ source: movies, on: 'movieId' }],
    derive: { liked: 'rating >= 4', hour: "hour(timestamp, 'America/Chicago')" },
    labels: ['liked'],
    features: [
      { name: 'userId', kind: 'sparse' },
      { name: 'genres', kind: 'sparse', separator: '|' },
      { name: 'hour', kind: 'sparse', ids: { method: 'identity', size: 24 } },
      { name: 'movie_rate', column: 'movieId', ...rate, normalize: standard },
      { name: 'user_rate', column: 'userId', ...rate, normalize: standard },
      {
        name: 'popularity',
        kind: 'dense',
        column: 'movieId',
        statistic: { method: 'count' },
        normalize: { method: 'log', offset: 1 },
      },
    ],
  };
}
