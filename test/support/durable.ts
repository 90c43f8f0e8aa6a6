import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** The arguments for a Node process that runs `body` with a `space`, a `gigaSpace` and a `manager` on a data directory. */
export const program = (dataDir, body) => [
  '--input-type=module',
  '--eval',
  `import { ArchivePollingContainer, EmbeddedSpace, GigaSpace, SpaceDocument, TransactionManager } from 'spaceunit';
   const dataDir = ${JSON.stringify(dataDir)};
   const logger = { debug() {}, info() {}, warn() {}, error() {} };
   const manager = new TransactionManager();
   let space, gigaSpace;
   const restart = async (meanwhile) => {
     await space?.destroy();
     meanwhile?.();
     await (space = new EmbeddedSpace({ name: 'test', dataDir, logger })).open();
     gigaSpace = new GigaSpace({ space, transactionManager: manager });
   };
   await restart();
   const item = (id, rest) => new SpaceDocument('Item', { id, ...rest });
   ${body}`,
];

export const sizeOf = (folder) =>
  readdirSync(folder).reduce(
    (sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
