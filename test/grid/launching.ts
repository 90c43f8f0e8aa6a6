import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeUnit } from '../support/unit.ts';

const HANDLER = `
  import { appendFileSync, existsSync, renameSync } from 'node:fs';
  import { setTimeout as delay } from 'node:timers/promises';
  import { EntryRejectedError } from 'spaceunit';
  export class Handler {
    instance = '';
    supportsBatchArchiving() { return true; }
    async archive(documents) {
      const rows = documents.map(({ properties }) => ({ ...properties, instance: this.instance }));
      if (rows.some(({ Bad }) => Bad)) throw new EntryRejectedError('It is bad');
      this.#store(rows.slice(0, rows.length >> 1));
      if (existsSync('hold')) {
        renameSync('hold', 'held');
        while (existsSync('held')) await delay(10);
      }
      this.#store(rows.slice(rows.length >> 1));
    }
    #store(rows) { appendFileSync('archive.jsonl', rows.map((row) => JSON.stringify(row) + '\\n').join('')); }
  }`;

/**
 * A unit that archives steps in the order of their groups, unless they have `Keep`. If its handler finds the file
 * `hold`, it stops half way through that batch, renames the file to `held`, and waits until that is gone.
 */
export function groupedUnit(more = '', files = {}) {
  const name = randomUUID();
  const xml = `<os-core:embedded-space id="space" space-name="${name}">
      <os-core:space-type type-name="Step">
        <os-core:id property="Id"/><os-core:routing property="Group"/><os-core:fifo-grouping-property path="Group"/>
      </os-core:space-type>
    </os-core:embedded-space>
    <os-core:giga-space id="gigaSpace" space="space"/>
    <bean id="handler" class="./handler.js#Handler" p:instance="\${clusterInfo.suffix}"/>
    <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler"
                                  batch-size="20" use-fifo-grouping="true" recovery-interval="100">
      <os-core:sql-query class-name="Step" where="Keep IS NULL"/>
    </os-archive:archive-container>${more}`;
  return { name, root: writeUnit(xml, { 'package.json': '{"type":"module"}', 'handler.js': HANDLER, ...files }) };
}

export const step = (Id, more = {}) => ({ Id, Group: Id % 6, ...more });
export const linesOf = (steps) => steps.map((one) => `${JSON.stringify(one)}\n`).join('');

/** In the order of their arrival, repeats included. */
export function archivedIn(root) {
  const file = join(root, 'archive.jsonl');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

export async function eventually(condition) {
  for (const deadline = Date.now() + 170_000; ; await sleep(20)) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition}`);
  }
}
