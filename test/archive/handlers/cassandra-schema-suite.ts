import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { EntryRejectedError, SpaceDocument } from 'spaceunit';
import { expectStatus, killChildren, spaceunit } from '../../cli/launch.ts';
import { writeUnit } from '../../support/unit.ts';
import { type CassandraTarget, columnsOf, readFrom, withoutKinds } from './cassandra-support.ts';
import { archive, delivery, failureOf, quiet, rejectionOf, uniqueName, version } from './support.ts';

export function changesSchemas(target: CassandraTarget): void {
  let handler;
  let type: string;
  const entry = (properties) => version(type, properties);
  const store = (...rows) => archive(handler, ...rows.map(entry));
  const execute = (statement: string) => target.client().execute(statement);
  const read = (table = type) => readFrom(target.client(), target.keyspace, table);
  const columns = (table = type) => columnsOf(target.client(), target.keyspace, table);
  async function tablesOf(typeName: string): Promise<string[]> {
    const { rows } = await execute(
      `SELECT table_name FROM system_schema.tables WHERE keyspace_name = '${target.keyspace}'`,
    );
    return rows.map((row) => row.table_name).filter((name) => name === typeName || name.startsWith(`${typeName}_`));
  }

  beforeEach(() => {
    handler = target.handler({ logger: quiet });
    type = uniqueName('Event');
  });
  afterEach(() => handler.destroy());

  describe('a property that changes its kind', () => {
    it('gets a column for each further kind, and raises the format', async () => {
      await store({ Id: 0, code: 200 });
      const values = ['7', { a: 1 }, false, new Date(5), Buffer.of(1), -0, NaN];
      await store(...values.map((code, at) => ({ Id: at + 1, code })));
      expect(await read()).to.have.deep.members([
        { Id: 0, code: 200 },
        { Id: 1, _spaceunit_text_code: '7' },
        { Id: 2, _spaceunit_text_code: '{"a":1}' },
        { Id: 3, _spaceunit_boolean_code: false },
        { Id: 4, _spaceunit_timestamp_code: new Date(5) },
        { Id: 5, _spaceunit_blob_code: Buffer.of(1) },
        { Id: 6, _spaceunit_double_code: -0 },
        { Id: 7, _spaceunit_double_code: NaN },
      ]);
      expect((await execute(`DESCRIBE TABLE "${type}"`)).rows[0].create_statement).to.include('spaceunit format 2');
    });

    it('keeps only the newest version, and keeps apart a property with the name of a kind column', async () => {
      const [first, second] = [entry({ Id: 1, v: 1 }), entry({ Id: 1, v: 'a', _spaceunit_text_v: 'b' })];
      for (const version of [first, second, first]) await archive(handler, version);
      expect(await read()).to.eql([{ Id: 1, _spaceunit_text_v: 'a', _spaceunit_text__spaceunit_text_v: 'b' }]);
    });

    it("gives its name to the commonest kind, whatever a batch's order", async () => {
      const rows = [
        { Id: 1, v: 'a', w: 1 },
        { Id: 2.5, v: 1 },
        { Id: 3, v: 2 },
        { Id: 4, w: true },
      ];
      const other = uniqueName('Event');
      await store(...rows);
      await archive(handler, ...rows.toReversed().map((row) => version(other, row)));
      expect(await columns())
        .to.include('v decimal')
        .and.eql(await columns(other));
      expect((await read()).map(withoutKinds)).to.have.deep.members(rows);
    });

    it('reads back the same in whatever order the calls come, also where it is the declared id', async () => {
      const rows = [
        { Id: 1, v: 200 },
        { Id: '1', v: '200' },
        { Id: 2.5, v: true },
        { Id: 3, v: 'timeout' },
        { Id: 'a', v: NaN },
      ];
      for (const first of [0, 1, 2]) {
        const typeName = uniqueName('Event');
        const replaced = version(typeName, { Id: '1', gone: 1 });
        const entries = [...rows.slice(first), ...rows.slice(0, first)].map((row) => version(typeName, row));
        for (const each of [...entries, replaced]) await archive(handler, each);
        const stored = await Promise.all((await tablesOf(typeName)).map((table) => read(table)));
        expect(stored.flat().map(withoutKinds)).to.have.deep.members(rows);
      }
    });

    it('names the table that ids of another kind go to, once', async () => {
      const warnings = [];
      handler = target.handler({ logger: { ...quiet, warn: (_, message) => warnings.push(message) } });
      await store({ Id: 'a' }, { Id: 1 }, { Id: 2 });
      await store({ Id: 'b' });
      expect(await read()).to.have.deep.members([{ Id: 1 }, { Id: 2 }]);
      expect(warnings).to.have.length(1);
      expect(await read(/"(\w+_text_\w{8})"/.exec(warnings[0])[1])).to.have.deep.members([{ Id: 'a' }, { Id: 'b' }]);
    });
  });

  describe('a rejected entry', () => {
    const wide = Object.fromEntries(Array.from({ length: 2100 }, (_, n) => [`k${n}`, n]));
    const bad = [{ added: 1, set: new Set() }, wide, { added: 'x'.repeat(17e6) }];

    it('makes no table and adds no column', async () => {
      for (const row of [...bad, { Id: '' }]) await rejectionOf(handler, entry({ Id: 'a', ...row }));
      expect(await columns()).to.eql([]);
      await store({ Id: 1 });
      for (const row of bad) await rejectionOf(handler, entry({ Id: 2, ...row }));
      await rejectionOf(handler, entry({ Id: 'a', set: new Set() }));
      expect(await columns()).to.eql(['Id varint']);
      expect(await tablesOf(type)).to.eql([type]);
    });

    it('adds no column where the server refuses a value, and leaves the stored version alone', async () => {
      await execute(`CREATE TABLE "${type}" (id int, n int, note text, shared text STATIC, PRIMARY KEY (id, n))`);
      await execute(`CREATE INDEX ON "${type}" (note)`);
      const kept = { id: 1, n: 1, note: 'kept' };
      await store(kept);
      const bad = entry({ ...kept, note: 'x'.repeat(70_000), shared: 'x', added: 1 });
      expect(await rejectionOf(handler, bad, entry({ id: 2, n: 1, more: true }))).to.include('Cassandra says');
      expect(await columns()).to.eql(['id int', 'more boolean', 'n int', 'note text', 'shared text']);
      expect(await read()).to.have.deep.members([kept, { id: 2, n: 1, more: true }]);
    });

    it('is stored once its column has been given another type', async () => {
      await execute(`CREATE TABLE "${type}" (id int PRIMARY KEY, v int)`);
      const text = entry({ id: 1, v: 'x' });
      await rejectionOf(handler, text);
      await execute(`DROP TABLE "${type}"`);
      await execute(`CREATE TABLE "${type}" (id int PRIMARY KEY, v text)`);
      await archive(handler, text);
      expect(await read()).to.eql([{ id: 1, v: 'x' }]);
    });
  });

  describe('a dropped column', () => {
    const storeAt = (stamp: number, properties) => {
      return handler.archive([entry(properties)], {
        metadataOf: (entry) => ({ ...delivery().metadataOf(entry), stamp }),
      });
    };
    const [before, after] = [Date.now() * 1000 - 6e7, Date.now() * 1000 + 3.6e9];

    for (const isBack of [false, true]) {
      it(`hides no value of an entry that waited, when it ${isBack ? 'has been added again' : 'is gone'}`, async () => {
        await storeAt(before, { Id: 1, note: 'dropped' });
        await execute(`ALTER TABLE "${type}" DROP note`);
        if (isBack) await execute(`ALTER TABLE "${type}" ADD note text`);
        await storeAt(before, { Id: 2, note: 'waited' });
        await storeAt(after, { Id: 3, note: 'later' });
        await storeAt(before + 1, { Id: 4, note: 'replaced' });
        await storeAt(before + 2, { Id: 4 });
        expect(await read()).to.have.deep.members([
          { Id: 1 },
          { Id: 2, _spaceunit_text_note: 'waited' },
          { Id: 3, note: 'later' },
          { Id: 4 },
        ]);
      });
    }

    it('holds nothing up if it had another type, and rejects what no column would show', async () => {
      await execute(`CREATE TABLE "${type}" (id int PRIMARY KEY, n int)`);
      await execute(`ALTER TABLE "${type}" DROP n`);
      await storeAt(after, { id: 1, n: 5 });
      expect(await read()).to.eql([{ id: 1, _spaceunit_decimal_n: 5 }]);
      await execute(`ALTER TABLE "${type}" DROP "_spaceunit_decimal_n"`);
      const error = await failureOf(storeAt(before, { id: 2, n: 5 }), EntryRejectedError);
      expect(error.rejections[0].error.message).to.include('property "n" would be hidden');
    });
  });

  it('names the table of a type with dots as nearly as Cassandra allows', async () => {
    const refusal = await execute('CREATE TABLE "com.acme.Person" (id int PRIMARY KEY)').catch((error) => error);
    expect(refusal).to.be.instanceOf(Error);
    await archive(handler, version('com.acme.Person', { id: 1 }));
    expect(await read('com_acme_Person_c9df502c')).to.eql([{ id: 1 }]);
  });

  describe('made by several at the same time', () => {
    const nodeFor = (at: number) => target.nodes()[at % target.nodes().length];
    const kinds = [(n) => n, (n) => `text ${n}`, (n) => n % 2 === 0];
    const rowsOf = (at: number) => Array.from({ length: 50 }, (_, n) => ({ id: `${at}-${n}`, v: kinds[at](n) }));
    const stored = async () => (await read()).map(withoutKinds).map(({ id, v }) => ({ id, v }));
    afterEach(killChildren);

    it('loses nothing to handlers that give one column different types', async () => {
      const handlers = kinds.map((_, at) => target.handler({ hosts: nodeFor(at) }));
      try {
        // They connect first, so that their changes coincide.
        await Promise.all(handlers.map((each) => each.highestStamp()));
        const documents = (at) => rowsOf(at).map((row) => new SpaceDocument(type, row));
        await Promise.all(handlers.map((each, at) => each.archive(documents(at))));
      } finally {
        await Promise.all(handlers.map((each) => each.destroy()));
      }
      expect(await stored()).to.have.deep.members([0, 1, 2].flatMap(rowsOf));
    });

    it('lets handlers write to a table that another is still creating', async () => {
      const handlers = [0, 1, 2, 3, 4, 5].map((at) => target.handler({ hosts: nodeFor(at), timeProperty: 'at' }));
      try {
        await Promise.all(handlers.map((each) => each.highestStamp()));
        for (const gap of [4, 8, 12, 16]) {
          const name = uniqueName('Late');
          const write = (id) => handlers[id].archive([new SpaceDocument(name, { id, at: new Date() })]);
          await Promise.all(handlers.map((_, id) => sleep(id * gap).then(() => write(id))));
          expect(await read(name)).to.have.length(handlers.length);
        }
      } finally {
        await Promise.all(handlers.map((each) => each.destroy()));
      }
    });

    it('loses nothing to two units that create the keyspace and the table', async () => {
      const keyspace = uniqueName('raced');
      const run = (at: number) => {
        const unit = writeUnit(
          `<os-core:embedded-space id="space" space-name="events"/>
          <os-core:giga-space id="gigaSpace" space="space"/>
          <os-archive:cassandra-archive-handler id="handler" hosts="${nodeFor(at)}" keyspace="${keyspace}"
            replication="${target.nodes().length}" request-timeout="60000"/>
          <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler">
            <os-core:sql-query class-name="Event" where=""/>
          </os-archive:archive-container>`,
          {
            'events.jsonl': rowsOf(at)
              .map((row) => `${JSON.stringify(row)}\n`)
              .join(''),
          },
        );
        return spaceunit(unit, ['run', '.', '--feed', 'Event=events.jsonl', '--exit-when-idle']);
      };
      for (const result of await Promise.all([run(0), run(1)])) expectStatus(result, 0);
      const rows = (await readFrom(target.client(), keyspace, 'Event')).map(withoutKinds);
      expect(rows.map(({ id, v }) => ({ id, v }))).to.have.deep.members([0, 1].flatMap(rowsOf));
    });
  });
}
