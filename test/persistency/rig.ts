import { setTimeout as sleep } from 'node:timers/promises';
import { GigaSpace, PersistentSpace, SpaceDocument, TransactionManager } from 'spaceunit';
import { closeSpaces } from '../support/spaces.ts';
import { recordingLogger } from '../support/unit.ts';

const opened = [];

export const PERSON = { typeName: 'Person', idProperty: 'id' };

export const person = (id, properties = {}) => new SpaceDocument('Person', { id, ...properties });

/** A space that is not open yet. Use with `afterEach(closeAll)`. */
export function newSpace(options) {
  const logger = recordingLogger();
  const writeBehind = { recoveryInterval: 20, shutdownTimeout: 300, ...options.writeBehind };
  const space = new PersistentSpace({ name: 'people', types: [PERSON], logger, ...options, writeBehind });
  opened.push([space, options.dataSource, options.syncEndpoint]);
  const manager = new TransactionManager();
  const gigaSpace = new GigaSpace({ space, transactionManager: manager });
  const logged = (wanted) => logger.lines.filter(({ level }) => level === wanted).map(({ message }) => message);
  const all = async (type = 'Person') =>
    (await gigaSpace.readMultiple(type))
      .map((entry) => entry.properties ?? entry)
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  return { space, gigaSpace, manager, logged, all, ids: async () => (await all()).map(({ id }) => id) };
}

export async function open(options) {
  const rig = newSpace(options);
  await rig.space.open();
  return rig;
}

export async function closeAll() {
  const all = opened.splice(0);
  await Promise.all(all.map(([space]) => space.destroy()));
  await Promise.all(all.flatMap(([, ...databases]) => databases.map(async (database) => database?.destroy?.())));
  await closeSpaces();
}

export async function until(condition) {
  while (!(await condition())) await sleep(10);
}

/** An endpoint that notes each change as text, and throws `fault` while that is set. */
export function recorder() {
  const endpoint = {
    changes: [],
    fault: undefined,
    synchronize(changes) {
      if (endpoint.fault) throw endpoint.fault;
      for (const { operation, id, properties } of changes) endpoint.changes.push(`${operation} ${id} ${properties.v}`);
    },
  };
  return endpoint;
}
