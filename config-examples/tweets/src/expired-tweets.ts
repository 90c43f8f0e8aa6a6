import { Archive, DynamicEventTemplate, SQLQuery, TransactionalEvent } from 'spaceunit';

/** Moves processed tweets to the unit's archive handler once they are a minute old. */
@Archive()
@TransactionalEvent({ timeout: 120 })
export class ExpiredTweets {
  @DynamicEventTemplate
  expired() {
    return new SQLQuery('Tweet', 'Processed = ? AND Timestamp < ?', true, Date.now() - 60_000);
  }
}
