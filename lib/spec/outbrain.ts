import type { FeatureSpec, SpecOfFeatures } from './schema.ts';

/** Each feature's name in NVIDIA's Wide & Deep, and the column that its preprocessing leaves it in. */
const IDS = {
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

const NUMBERS = {
  ad_views_log_01scaled: 'ad_id_count',
  doc_views_log_01scaled: 'document_id_promo_count',
  doc_event_days_since_published_log_01scaled: 'publish_time_days_since_published',
  doc_ad_days_since_published_log_01scaled: 'publish_time_promo_days_since_published',
  doc_event_doc_ad_sim_categories: 'doc_event_doc_ad_sim_categories',
  doc_event_doc_ad_sim_topics: 'doc_event_doc_ad_sim_topics',
  doc_event_doc_ad_sim_entities: 'doc_event_doc_ad_sim_entities',
  pop_ad_id: 'ad_id_clicked_sum_ctr',
  pop_advertiser_id: 'advertiser_id_clicked_sum_ctr',
  // The model spells it so.
  pop_campain_id: 'campaign_id_clicked_sum_ctr',
  pop_document_id: 'document_id_promo_clicked_sum_ctr',
  pop_publisher_id: 'publisher_id_promo_clicked_sum_ctr',
  pop_source_id: 'source_id_promo_clicked_sum_ctr',
};

/** For columns that are encoded already, so it fits nothing. */
export function outbrain(): SpecOfFeatures {
  return {
    labels: [{ name: 'label', column: 'clicked' }],
    idType: 'int64',
    features: [
      ...Object.entries(IDS).map(
        ([name, column]): FeatureSpec => ({ name, column, kind: 'sparse', ids: { method: 'identity' } }),
      ),
      ...Object.entries(NUMBERS).map(([name, column]): FeatureSpec => ({ name, column, kind: 'dense' })),
    ],
  };
}
