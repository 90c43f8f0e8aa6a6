import { createHash, randomBytes } from 'node:crypto';

const LONGEST_NAME = 64;

const sqlHandler = (url: string): string => `<os-core:sql-data-source id="database" url="${url}"/>
  <os-archive:sql-archive-handler id="handler" data-source="database"/>`;

export const HANDLERS = {
  sqlite: '<os-archive:sqlite-archive-handler id="handler" file="${archive.file:events.db}"/>',
  mongodb: '<os-archive:mongo-archive-handler id="handler" uri="${mongo.uri:mongodb://127.0.0.1:27017}" db="events"/>',
  cassandra:
    '<os-archive:cassandra-archive-handler id="handler" hosts="${cassandra.hosts:127.0.0.1}" keyspace="events" replication="1"/>',
  postgres: sqlHandler('${postgres.url:postgres://postgres@127.0.0.1:5432/postgres}'),
  mysql: sqlHandler('${mysql.url:mysql://root@127.0.0.1:3306/events}'),
  parquet: '<os-archive:parquet-archive-handler id="handler" url="${archive.url:archive}"/>',
};

export type Database = keyof typeof HANDLERS;

/** The optional packages that an archive needs. */
export const DRIVERS: Partial<Record<Database, Record<string, string>>> = {
  postgres: { pg: '^8.11.0' },
  mysql: { mysql2: '^3.11.0' },
  parquet: { 'hyparquet-writer': '~0.17.0' },
};

export const TEST_SCRIPT = 'node --import spaceunit/register --test test/*.test.ts';

const configuration = (
  spaceName: string,
  handler: string,
): string => `<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:context="http://www.springframework.org/schema/context"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">
  <context:component-scan base-package="./src"/>
  <os-archive:annotation-support/>
  <os-core:embedded-space id="space" space-name="${spaceName}"/>
  <os-core:giga-space id="gigaSpace" space="space"/>
  ${handler}
</beans>
`;

const ARCHIVER = `import { Archive, DynamicEventTemplate, SQLQuery } from 'spaceunit';

/** Moves each event to the archive: at once, or when its \`holdUntil\` has passed. */
@Archive()
export class Archiver {
  @DynamicEventTemplate
  due() {
    return new SQLQuery('Event', 'holdUntil IS NULL OR holdUntil < ?', Date.now());
  }
}
`;

const TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { GigaSpace, SpaceDocument } from 'spaceunit';
import { RecordingHandler, startUnit, waitForIdle } from 'spaceunit/testing';

test('archives the events that are due, and holds the others', async (t) => {
  const handler = new RecordingHandler();
  const unit = await startUnit(new URL('..', import.meta.url), { replace: { handler } });
  t.after(() => unit.stop());

  const gigaSpace = unit.getBean(GigaSpace);
  await gigaSpace.write(new SpaceDocument('Event', { id: 'due' }));
  await gigaSpace.write(new SpaceDocument('Event', { id: 'held', holdUntil: Date.now() + 3_600_000 }));
  await waitForIdle(unit);

  assert.deepEqual(handler.entries.map((event) => event.getProperty('id')), ['due']);
  assert.ok(await gigaSpace.takeById('Event', 'held'));
});
`;

const EVENTS = `{"id":1,"kind":"signed-up","user":"ada"}
{"id":2,"kind":"ordered","user":"ada","total":42.5}
{"id":3,"kind":"ordered","user":"lin","total":7,"holdUntil":1710400000000}
`;

/**
 * A name that is safe in XML, in a placeholder and as a file. If that changes the folder's name, a digest of it keeps
 * two folders apart.
 */
export function spaceNameOf(folderName: string): string {
  const safe = folderName
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[.-]+|[.-]+$/g, '')
    .slice(0, LONGEST_NAME);
  if (safe !== '' && safe === folderName) return safe;
  return `${safe || 'space'}-${createHash('sha256').update(folderName).digest('hex').slice(0, 6)}`;
}

/** For what tells units on a grid apart, as a folder's name alone does not. */
export const madeUnique = (name: string): string => `${name}-${randomBytes(3).toString('hex')}`;

/** The files that make the unit, by path. */
export function unitFiles(database: Database, spaceName: string): Record<string, string> {
  return {
    'pu.xml': configuration(spaceName, HANDLERS[database]),
    'src/archiver.ts': ARCHIVER,
    'test/archiver.test.ts': TEST,
    'events.jsonl': EVENTS,
  };
}

/** The files of the project around it, which a folder may have already. */
export function projectFiles(name: string, origin: string, database: Database): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  return {
    'package.json': json({
      name: name.toLowerCase().replace(/^_+/, ''),
      private: true,
      type: 'module',
      scripts: { start: 'spaceunit run . --feed Event=events.jsonl --exit-when-idle', test: TEST_SCRIPT },
      dependencies: { spaceunit: origin, ...DRIVERS[database] },
      devDependencies: { '@types/node': '^20.19.0' },
    }),
    'tsconfig.json': json({
      compilerOptions: {
        target: 'es2022',
        module: 'nodenext',
        types: ['node'],
        strict: true,
        experimentalDecorators: true,
        allowImportingTsExtensions: true,
        noEmit: true,
      },
    }),
    '.gitignore': `node_modules/\n.env\n.spaceunit/\n${database === 'parquet' ? '/archive/\n' : '*.db\n*.db-shm\n*.db-wal\n'}`,
    // npm links a folder, from where spaceunit would not find the project's packages. This has it copied.
    ...(DRIVERS[database] && origin.startsWith('file:') && { '.npmrc': 'install-links=true\n' }),
  };
}
