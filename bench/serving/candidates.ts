// A ranker's request: one user, with a history, beside the items to score for them.
import type { Spec } from 'serrate';
import { seededRandom } from '../data/random.ts';

export const CANDIDATES = 500;
const HISTORY_STEPS = 50;
const [USERS, ITEMS] = [100_000, 200_000];

export interface Request {
  user: Record<string, unknown>;
  candidates: Record<string, unknown>[];
}

const hashed = (buckets: number) => ({ kind: 'sparse', ids: { method: 'hash', buckets } }) as const;

export const RANKING_SPEC: Spec = {
  derive: { seen: 'contains(history, item)', afford: 'price / budget' },
  features: [
    ...['age', 'budget', 'price', 'rating', 'seen', 'afford'].map((name) => ({ name, kind: 'dense' as const })),
    { name: 'user', ...hashed(USERS) },
    { name: 'item', ...hashed(ITEMS) },
    ...['city', 'device', 'brand', 'category'].map((name) => ({ name, ...hashed(1000) })),
    { name: 'history', sequence: {}, ...hashed(ITEMS) },
    { name: 'city_brand', columns: ['city', 'brand'], ...hashed(100_000) },
  ],
};

/** The objects are those that `JSON.parse` gives for the body of each. */
export function requestsOf(count: number): Request[] {
  const random = seededRandom(1);
  const below = (limit: number): number => Math.floor(random() * limit);
  const requestOf = (): Request => ({
    user: {
      user: `u${below(USERS)}`,
      age: 18 + below(60),
      budget: 10 + below(500),
      city: `city ${below(300)}`,
      device: ['phone', 'tablet', 'desktop'][below(3)],
      history: Array.from({ length: HISTORY_STEPS }, () => below(ITEMS)),
    },
    candidates: Array.from({ length: CANDIDATES }, () => ({
      item: below(ITEMS),
      price: below(10_000) / 100,
      rating: below(50) / 10,
      brand: `brand ${below(800)}`,
      category: below(100),
    })),
  });
  return Array.from({ length: count }, () => JSON.parse(JSON.stringify(requestOf())));
}
