import { randomUUID } from 'node:crypto';
import { ArchivePollingContainer, GigaSpace, SpaceProxy, TransactionManager } from 'spaceunit';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { closeSpaces, openSpace } from '../support/spaces.js';
import { recordingLogger } from '../support/unit.js';

export { gate, range, sorted, until } from '../events/rig.ts';

/** The figures of the ledger that are not 0, by type. */
export async function figuresOf(space) {
  const lines = (await space.ledger()).map(({ typeName, ...figures }) => [
    typeName,
    Object.fromEntries(Object.entries(figures).filter(([, figure]) => figure !== 0)),
  ]);
  return Object.fromEntries(lines);
}

/** A space name for each test of the enclosing suite. Each `serve` or `proxy` stands for a process of its own. */
export function useGrid(start: () => Promise<{ url: string }> = sharedValkey) {
  const cleanUps = [];
  const rig = {
    server: undefined as never,
    name: '',

    /** Runs when the test ends, the latest first. */
    own(thing, end = () => thing.stop()) {
      cleanUps.push(end);
      return thing;
    },

    async serve(options = {}) {
      const opened = await openSpace({ name: rig.name, grid: rig.server.url, ...options });
      rig.own(opened, () => opened.space.destroy());
      const clustered = new GigaSpace({ space: opened.space, transactionManager: opened.manager, clustered: true });
      return { ...opened, clustered };
    },

    async proxy(options = {}) {
      const logger = recordingLogger();
      const space = new SpaceProxy({ name: rig.name, grid: rig.server.url, logger, ...options });
      await rig.own(space, () => space.destroy()).open();
      const manager = new TransactionManager();
      return { space, manager, logger, gigaSpace: new GigaSpace({ space, transactionManager: manager }) };
    },

    /** Starts an archive container for Items, which hands `archive` their properties and the context. */
    async archive(gigaSpace, archive, options = {}) {
      const archiveHandler = {
        supportsBatchArchiving: () => true,
        archive: (entries, context) =>
          archive(
            entries.map(({ properties }) => properties),
            context,
            entries,
          ),
      };
      const settings = { name: 'archiver', template: 'Item', logger: recordingLogger(), recoveryInterval: 100 };
      const container = new ArchivePollingContainer({
        gigaSpace,
        archiveHandler,
        shutdownTimeout: 0,
        ...settings,
        ...options,
      });
      await rig.own(container).start();
      return container;
    },
  };

  before(async function () {
    rig.server = await serverOrSkip(this, start);
  });
  beforeEach(() => (rig.name = `grid-${randomUUID()}`));
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
    await closeSpaces();
  });
  after(() => (start === sharedValkey ? undefined : rig.server?.stop()));
  return rig;
}
