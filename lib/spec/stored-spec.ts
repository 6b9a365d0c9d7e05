/** Stored specs have every default written out, so one that lacks a key is older than it, and gets what it then meant. */
export function withStoredDefaults(stored: unknown): unknown {
  const { features, sampler, edges } = Object(stored);
  return {
    ...Object(stored),
    ...(Array.isArray(features) && { features: features.map((feature) => ({ bracketed: false, ...feature })) }),
    ...(sampler && {
      sampler: { keyType: 'text', ...(sampler.type === 'sequence' && { exclude: 'batch' }), ...sampler },
    }),
    ...(edges && { edges: { keyType: 'text', ...edges } }),
  };
}
