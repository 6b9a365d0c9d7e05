// The columns of the Outbrain click data as NVIDIA's Wide & Deep preprocessing leaves them, with made-up values.
import { tableOf } from './arrow-tables.ts';
import { parquetOf } from './columnar-files.ts';
import { range } from './numbered-sources.ts';

const COUNTED = ['ad_id', 'advertiser_id', 'campaign_id', 'document_id_promo', 'publisher_id_promo', 'source_id_promo'];

/** Exported name → column. */
export const OUTBRAIN_IDS = {
  display_id: 'display_id',
  ad_id: 'ad_id',
  campaign_id: 'campaign_id',
  doc_event_id: 'document_id',
  doc_id: 'document_id_promo',
  event_platform: 'platform',
  ad_advertiser: 'advertiser_id',
  doc_event_source_id: 'source_id',
  doc_event_publisher_id: 'publisher_id',
  doc_ad_source_id: 'source_id_promo',
  doc_ad_publisher_id: 'publisher_id_promo',
  event_geo_location: 'geo_location',
  event_country: 'geo_location_country',
  event_country_state: 'geo_location_state',
};

export const OUTBRAIN_FLOATS = {
  label: 'clicked',
  ad_views_log_01scaled: 'ad_id_count',
  doc_views_log_01scaled: 'document_id_promo_count',
  doc_event_days_since_published_log_01scaled: 'publish_time_days_since_published',
  doc_ad_days_since_published_log_01scaled: 'publish_time_promo_days_since_published',
  doc_event_doc_ad_sim_categories: 'doc_event_doc_ad_sim_categories',
  doc_event_doc_ad_sim_topics: 'doc_event_doc_ad_sim_topics',
  doc_event_doc_ad_sim_entities: 'doc_event_doc_ad_sim_entities',
  pop_ad_id: 'ad_id_clicked_sum_ctr',
  pop_advertiser_id: 'advertiser_id_clicked_sum_ctr',
  pop_campain_id: 'campaign_id_clicked_sum_ctr',
  pop_document_id: 'document_id_promo_clicked_sum_ctr',
  pop_publisher_id: 'publisher_id_promo_clicked_sum_ctr',
  pop_source_id: 'source_id_promo_clicked_sum_ctr',
};

const typed = (type, names) => Object.fromEntries(names.map((name) => [name, type]));
const TYPES = {
  ...typed('utf8', ['publish_time', 'publish_time_promo', 'uuid']),
  ...typed('int32', ['timestamp', 'day_event', ...COUNTED.flatMap((id) => [`${id}_clicked_sum`, `${id}_count`])]),
  ...typed('int64', Object.values(OUTBRAIN_IDS)),
  ...typed('float64', Object.values(OUTBRAIN_FLOATS)),
  clicked: 'int8',
};

function cellOf(type, column, row) {
  if (type === 'utf8') return `text ${row}`;
  if (type === 'int8') return row % 2;
  // No two columns agree, and the ids are past what float32 holds.
  return type === 'float64' ? (row - column) / 7 : 2 ** 24 + 100 * row + column;
}

/** The rows, and their Parquet bytes. */
export function outbrainData(count) {
  const columns = Object.entries(TYPES);
  const rows = range(count).map((row) =>
    Object.fromEntries(columns.map(([name, type], column) => [name, cellOf(type, column, row)])),
  );
  return { rows, parquet: parquetOf(tableOf(TYPES, rows)) };
}
