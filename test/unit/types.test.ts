import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { writeUnit } from '../support/unit.js';

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));

const CONSUMER = `
  import {
    Archive, type ArchiveOperationHandler, DynamicEventTemplate, type DynamicEventTemplateProvider, type GigaSpace,
    SpaceClass, SpaceDocument, SpaceId, SpaceIndex, SQLQuery, TransactionalEvent,
  } from 'spaceunit';

  @SpaceClass()
  class Trade {
    @SpaceId id = 0;
    @SpaceIndex({ unique: true }) symbol = '';
  }

  @Archive
  @TransactionalEvent({ timeout: 120 })
  export class Expired implements DynamicEventTemplateProvider {
    @DynamicEventTemplate getDynamicEventTemplate() { return new SQLQuery('Tweet', 'Timestamp < ?', 0); }
  }

  export class Handler implements ArchiveOperationHandler {
    supportsBatchArchiving() { return true; }
    archive() {}
  }

  export async function use(gigaSpace: GigaSpace) {
    const trades: Trade[] = await gigaSpace.readMultiple(new SQLQuery(Trade, 'id > ?', 1));
    const tweet: SpaceDocument | undefined = await gigaSpace.take(new SQLQuery('Tweet'));
    const { count }: { count: number } = await gigaSpace.aggregate(Trade, { count: { count: '*' } });
    // @ts-expect-error A trade has no price.
    return [trades, tweet, count, (await gigaSpace.readById(Trade, 1))?.price];
  }`;

describe('the types', () => {
  for (const experimentalDecorators of [true, false]) {
    it(`serve a strict consumer with ${experimentalDecorators ? 'legacy' : 'standard'} decorators`, () => {
      const typeRoots = [join(REPOSITORY, 'node_modules', '@types')];
      const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', target: 'es2022', types: ['node'] };
      const root = writeUnit(undefined, {
        'consumer.mts': CONSUMER,
        'tsconfig.json': JSON.stringify({ compilerOptions: { ...compilerOptions, typeRoots, experimentalDecorators } }),
      });
      mkdirSync(join(root, 'node_modules'));
      symlinkSync(REPOSITORY, join(root, 'node_modules', 'spaceunit'), 'junction');
      const { stdout, status } = spawnSync(join(REPOSITORY, 'node_modules', '.bin', 'tsc'), {
        cwd: root,
        encoding: 'utf8',
      });
      expect([stdout, status]).to.eql(['', 0]);
    }).timeout(120_000);
  }
});
