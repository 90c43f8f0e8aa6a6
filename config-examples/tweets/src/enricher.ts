import { EventTemplate, Polling, SpaceDataEvent, SpaceDocument } from 'spaceunit';

/** Takes each raw tweet, and writes it back enriched, in one transaction. */
@Polling({ batchSize: 500 })
export class Enricher {
  @EventTemplate
  rawTweets() {
    return new SpaceDocument('Tweet', { Processed: false });
  }

  @SpaceDataEvent
  enrich(tweet: SpaceDocument) {
    const hashtags = String(tweet.getProperty('Text')).match(/#\w+/g) ?? [];
    return tweet
      .setProperty('Hashtags', hashtags)
      .setProperty('Timestamp', tweet.getProperty('Timestamp') ?? Date.now())
      .setProperty('Processed', true);
  }
}
