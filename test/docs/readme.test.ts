import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import Database from 'libsql';
import { expectStatus, killChildren, spaceunit } from '../cli/launch.js';
import { writeUnit } from '../support/unit.js';

const README = readFileSync(new URL('../../README.md', import.meta.url), 'utf8');
const fence = (language) => new RegExp(`\`\`\`${language}\\r?\\n([^]*?)\`\`\``).exec(README)[1];

describe('the unit in the README', () => {
  afterEach(killChildren);

  it('validates and archives with the commands shown', async () => {
    const tweets = [true, false].map((Processed, Id) => JSON.stringify({ Id, Processed, Timestamp: 0 })).join('\n');
    const root = writeUnit(fence('xml'), { 'src/expired-tweets.ts': fence('ts'), 'tweets.jsonl': tweets });
    for (const [, command] of README.matchAll(/^spaceunit (.*)$/gm)) {
      expectStatus(await spaceunit(root, command.split(' ')), 0);
    }
    expect(new Database(join(root, 'tweets.db')).prepare('SELECT Id FROM Tweet').all()).to.eql([{ Id: 0 }]);
  }).timeout(60_000);
});
