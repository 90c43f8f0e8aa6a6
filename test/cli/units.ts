import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeUnit } from '../support/unit.js';

export const FEED = ['run', '.', '--feed', 'Tweet=tweets.jsonl', '--exit-when-idle'];
export const FEED_STDIN = ['run', '.', '--feed', 'Tweet=-', '--exit-when-idle'];

export function spaceXml(name, attributes = '', typeName = 'Tweet', declarations = '') {
  return `
    <os-core:embedded-space id="${name}" space-name="${name}" ${attributes}>
      <os-core:space-type type-name="${typeName}"><os-core:id property="Id"/>${declarations}</os-core:space-type>
    </os-core:embedded-space>
    <os-core:giga-space id="${name}Access" space="${name}"/>`;
}

/**
 * A unit that archives tweets, unless they have `Keep`. Its handler runs `before`, which sees the batch as `tweets`,
 * and then notes each tweet for `archived`.
 */
export function archivingUnit({
  tweets = '',
  before = '',
  space = '',
  container = '',
  handler = '',
  files = {},
  groupedBy = '',
  rethrows = false,
} = {}) {
  const grouping = groupedBy && `<os-core:fifo-grouping-property path="${groupedBy}"/>`;
  const batching = groupedBy ? 'batch-size="1" use-fifo-grouping="true"' : 'batch-size="100"';
  const xml = `${spaceXml('tweets', space, 'Tweet', grouping)}
    ${handler || '<bean id="handler" class="./handler.js#Handler"/>'}
    <os-archive:archive-container id="archiver" giga-space="tweetsAccess" archive-handler="handler"
                                  ${batching} ${container} recovery-interval="100">
      <os-core:sql-query class-name="Tweet" where="Keep IS NULL"/>
      ${rethrows ? '<os-archive:exception-handler ref="handler"/>' : ''}
    </os-archive:archive-container>`;
  const source = `
    import { appendFileSync, existsSync } from 'node:fs';
    import { setTimeout as delay } from 'node:timers/promises';
    import { inspect } from 'node:util';
    import { EntryRejectedError, SetupError, UnavailableError } from 'spaceunit';
    export class Handler {
      supportsBatchArchiving() { return true; }
      onException(error) { throw error; }
      async archive(documents) {
        const tweets = documents.map(({ properties }) => properties);
        ${before};
        appendFileSync('archived.txt', tweets.map((tweet) => inspect(tweet, { breakLength: Infinity }) + '\\n').join(''));
      }
    }`;
  return writeUnit(xml, {
    'package.json': '{"type":"module"}',
    'handler.js': source,
    'tweets.jsonl': tweets,
    ...files,
  });
}

/** What the handler was given, as `inspect` shows it. */
export function archived(root) {
  const file = join(root, 'archived.txt');
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
}

export function tweetLines(count, extra = {}) {
  return Array.from({ length: count }, (_, n) => `${JSON.stringify({ Id: n + 1, ...extra })}\n`).join('');
}
