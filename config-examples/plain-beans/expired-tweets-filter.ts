import { SQLQuery } from 'spaceunit';

/** Asked before each batch, so the cut-off moves with the clock. */
export class ExpiredTweetsFilter {
  maxAge = 60_000;

  getDynamicEventTemplate() {
    return new SQLQuery('Tweet', 'Processed = ? AND Timestamp < ?', true, Date.now() - this.maxAge);
  }
}
