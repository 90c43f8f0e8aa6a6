import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect } from 'chai';
import { EmbeddedSpace, GigaSpace, SpaceDocument, TransactionManager } from 'spaceunit';
import { serverOrSkip, sharedRedis, sharedValkey } from './servers/index.ts';
import { recordingLogger } from './unit.js';

const spaces = [];
const folders = [];

export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'spaceunit-data-')));
  return folders.at(-1);
}

/** An open space with a GigaSpace, a transaction manager and a log. Use with `afterEach(closeSpaces)`. */
export async function openSpace({ gigaSpace: gigaSpaceOptions = {}, ...options } = {}) {
  const logger = recordingLogger();
  const space = new EmbeddedSpace({ name: 'test', logger, ...options });
  spaces.push(space);
  await space.open();
  const manager = new TransactionManager();
  const gigaSpace = new GigaSpace({ space, transactionManager: manager, ...gigaSpaceOptions });
  const warnings = () => logger.lines.filter(({ level }) => level === 'warn').map(({ message }) => message);
  return { space, gigaSpace, manager, logger, warnings };
}

export async function closeSpaces() {
  await Promise.all(spaces.splice(0).map((space) => space.destroy()));
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true });
}

const onGrid = (server) => async () => ({ name: `test-${randomUUID()}`, grid: (await server()).url });

/** For each kind of store, the options that put a new space in it. */
const STORES = {
  'in memory': async () => ({}),
  'with a data directory': async () => ({ dataDir: temporaryFolder() }),
  'with all entries evicted': async () => ({ dataDir: temporaryFolder(), evictsAtOnce: true }),
  'on Valkey': onGrid(sharedValkey),
};

/**
 * Runs a suite once for each kind of store. It is given the function that opens such a space, and the kind.
 * A suite of `test/space` runs as for Valkey on Redis 7.0 too.
 */
export function describeEachStore(title, suite, kinds = Object.keys(STORES)) {
  const describeOn = (label, kind, server, place = STORES[kind]) =>
    describe(`${title}, ${label}`, () => {
      if (server) {
        before(async function () {
          await serverOrSkip(this, server);
        });
      }
      // Its own hooks come first, so a suite can stop what it has started while its spaces are open.
      suite(async (options = {}) => openSpace({ ...options, ...(await place()) }), kind);
      afterEach(closeSpaces);
    });
  for (const kind of kinds) {
    const { file } = describeOn(kind, kind, kind === 'on Valkey' && sharedValkey);
    if (kind === 'on Valkey' && basename(dirname(file)) === 'space') {
      describeOn('on Redis 7.0', kind, sharedRedis, onGrid(sharedRedis));
    }
  }
}

/** The same without the data directory, for what the disk has no part in. */
export function describeEachEngine(title, suite) {
  describeEachStore(title, suite, ['in memory', 'on Valkey']);
}

export const item = (id, properties = {}) => new SpaceDocument('Item', { id, ...properties });

export const idsOf = (entries) => entries.map((entry) => (entry.properties ?? entry).id);

/** Expects a promise to reject with an error of a class, whose message matches, and returns that error. */
export async function expectRejection(promise, type, message = /./) {
  const error = await promise.then(
    (value) => expect.fail(`resolved to ${String(value)}, and should have been rejected`),
    (reason) => reason,
  );
  expect(error).to.be.instanceOf(type);
  expect(error.message).to.match(message);
  return error;
}
