import { types } from 'cassandra-driver';
import { expect } from 'chai';
import fc from 'fast-check';
import { SetupError, SpaceDocument } from 'spaceunit';
import { type CassandraTarget, columnsOf, readFrom } from './cassandra-support.ts';
import { archive, delivery, failureOf, propertiesIn, rejectionOf, uniqueName, version } from './support.ts';

const NOON = Date.parse('2024-05-01T12:00Z');
const HOUR = 3_600_000;

export function keysByTime(target: CassandraTarget): void {
  let handlers;
  let type: string;
  const create = (options) => handlers[handlers.push(target.handler(options)) - 1];
  const entry = (properties) => version(type, properties);
  const execute = (statement: string) => target.client().execute(statement);
  const select = async (query: string) => (await execute(query)).rows.map((row) => row.values());
  const read = () => readFrom(target.client(), target.keyspace, type);
  const setupFault = async (handler) =>
    (await failureOf(archive(handler, entry({ id: 1, at: NOON })), SetupError)).message;
  async function indexes(): Promise<string[]> {
    const tables = await select(
      `SELECT table_name FROM system_schema.tables WHERE keyspace_name = '${target.keyspace}'`,
    );
    return tables.flat().filter((name) => name.startsWith(`${type}_keys_`));
  }

  beforeEach(() => {
    handlers = [];
    type = uniqueName('event');
  });
  afterEach(() => Promise.all(handlers.map((handler) => handler.destroy())));

  describe('ttl', () => {
    it("is that of a row's newest version, and else that of the table", async () => {
      await execute(`CREATE TABLE ${type} (id int PRIMARY KEY, v int) WITH default_time_to_live = 5000`);
      const [expiring, plain] = [create({ ttl: 90_000 }), create({})];
      const late = entry({ id: 2, v: 0 });
      await archive(expiring, entry({ id: 1, v: 1 }), entry({ id: 2, v: 1 }));
      await archive(plain, entry({ id: 2, v: 2 }));
      await archive(expiring, late);
      const left = Object.fromEntries(await select(`SELECT id, TTL(v) FROM ${type}`));
      expect(left[1]).to.be.within(89_000, 90_000);
      expect(left[2]).to.be.within(4000, 5000);
    });

    it("removes whole rows, and leaves the archive's record of its stamp", async () => {
      await archive(create({ ttl: 1 }), entry({ id: 1 }), entry({ id: 2, v: 1 }));
      while ((await read()).length > 0);
      expect(await select(`SELECT TTL(value) FROM "_spaceunit" WHERE name = 'stamp'`)).to.eql([[null]]);
    });

    it('is a matter of set-up where it ends later than the server can count', async () => {
      expect(await setupFault(create({ ttl: 630_720_000 }))).to.include('exceeds maximum supported expiration');
    });
  });

  describe('a time bucket', () => {
    it('holds the rows of a day in UTC, in order of time, however the time is given', async () => {
      const rows = [
        { id: 'd', at: '2024-05-02T01:00+02:00' },
        { id: 'c', at: NOON + 1 },
        { id: 1, at: '2024-05-01 12:00' },
        { id: '1', at: new Date(NOON) },
        { id: 'e', at: '2024-05-01T23:59:59.999999Z' },
        { id: 'f', at: '2024-05-02' },
      ];
      await create({ timeProperty: 'at' }).archive(rows.map((row) => new SpaceDocument(type, row)));
      expect(await select(`SELECT "_id", at, "_spaceunit_text_at" FROM ${type} WHERE at_day = '2024-05-01'`)).to.eql([
        ['1', new Date(NOON), null],
        ['1', new Date(NOON), null],
        ['c', new Date(NOON + 1), null],
        ['d', new Date('2024-05-01T23:00Z'), null],
        ['e', new Date('2024-05-01T23:59:59.999Z'), rows[4].at],
      ]);
    });

    it('rejects an entry without a usable time by name, and makes no table for it', async () => {
      const handler = create({ timeProperty: 'at', timeBucket: 'hour' });
      for (const at of [undefined, 'soon', NOON / 1000, NaN, new Date(NaN), 1e17, true]) {
        expect(await rejectionOf(handler, entry({ id: 1, at }))).to.include('property "at"');
      }
      const wrongBucket = entry({ id: 1, at: NOON, at_hour: new Date(0) });
      expect(await rejectionOf(handler, wrongBucket)).to.include('property "at_hour"');
      expect(await columnsOf(target.client(), target.keyspace, type)).to.eql([]);
      await rejectionOf(handler, entry({ id: '', at: NOON }), entry({ id: 'a', at: NOON + 5 }));
      expect(await read()).to.eql([{ id: 'a', at: new Date(NOON + 5), at_hour: new Date(NOON) }]);
    });

    it('keeps only the newest version of each id when times change and handlers race', async () => {
      const hours = fc.sample(fc.nat(3), { seed: 17, numRuns: 160 });
      const rows = hours.map((hour, n) => ({ id: n % 20, at: new Date(NOON + 9 * hour * HOUR), n, [`p${n % 3}`]: n }));
      const entries = rows.map(entry);
      const orders = fc.sample(fc.shuffledSubarray(entries, { minLength: 160 }), { seed: 17, numRuns: 2 });
      const racing = orders.map((_, at) => create({ timeProperty: 'at', hosts: target.nodes().at(-at) }));
      const expectNewest = async () =>
        expect((await read()).map((row) => propertiesIn(row, (value) => value, 'at_day'))).to.have.deep.members(
          rows.slice(-20),
        );
      await Promise.all(racing.map((handler, at) => archive(handler, ...orders[0].slice(80 * at, 80 * at + 80))));
      await expectNewest();
      await archive(racing[0], ...orders[1].slice(0, 80));
      await expectNewest();
    });

    it('keeps one of two versions that have the same stamp, and the same one in any order', async () => {
      const handler = create({ timeProperty: 'at' });
      const context = { metadataOf: (each) => ({ ...delivery().metadataOf(each), stamp: NOON * 1000 }) };
      const store = (id, ...hours) =>
        handler.archive(
          hours.map((hour) => entry({ id, at: NOON + hour * HOUR })),
          context,
        );
      for (const [id, ...hours] of [
        [1, 0],
        [1, 1],
        [2, 1],
        [2, 0],
        [3, 0, 1],
      ])
        await store(id, ...hours);
      expect(await select(`SELECT id, at FROM ${type}`)).to.have.length(3);
      for (const { at } of await read()) expect(at).to.eql(new Date(NOON + HOUR));
    });

    it('keeps the stored version where the server refuses a newer one with another time', async () => {
      await execute(`CREATE TABLE ${type} (day date, at timestamp, id int, note text, PRIMARY KEY (day, at, id))`);
      await execute(`CREATE INDEX ON ${type} (note)`);
      const handler = create({ timeProperty: 'at', bucketColumn: 'day' });
      const kept = entry({ id: 1, at: NOON, note: 'kept' });
      await archive(handler, kept);
      await rejectionOf(handler, entry({ id: 1, at: NOON + 24 * HOUR, note: 'x'.repeat(70_000) }));
      await archive(handler, kept);
      expect(await select(`SELECT note FROM ${type}`)).to.eql([['kept']]);
    });

    it("moves a row in a user's table whichever part of its key changes", async () => {
      await execute(`CREATE TABLE ${type} (sensor text, hour int, takenat timestamp, id uuid, v int,
        PRIMARY KEY ((sensor, hour), takenat, id)) WITH CLUSTERING ORDER BY (takenat DESC, id ASC)`);
      const handler = create({ timeProperty: 'takenAt', timeBucket: 'HOUR', bucketColumn: 'hour' });
      const id = '6f9619ff-8b86-4011-b42d-00c04fc964ff';
      const versions = [
        { sensor: 'a', takenAt: NOON },
        { sensor: 'b', takenAt: NOON, hour: 2024050112 },
        { sensor: 'b', takenAt: '2024-05-01 13:30' },
      ].map((row, v) => entry({ id, ...row, v }));
      for (const [at, stored] of [
        [0, 'a,2024050112,0'],
        [1, 'b,2024050112,1'],
        [2, 'b,2024050113,2'],
        [0, 'b,2024050113,2'],
      ]) {
        await archive(handler, versions[at]);
        expect((await select(`SELECT sensor, hour, v FROM ${type}`)).map(String)).to.eql([stored]);
      }
      const [index] = await indexes();
      expect(await select(`SELECT hour FROM ${index}`)).to.eql([[2024050113]]);
      await execute(`DROP TABLE ${index}`);
      await archive(handler, versions[2]);
      expect(await select(`SELECT hour FROM ${index}`)).to.eql([[2024050113]]);
    });

    for (const [timeBucket, columnType, expected] of [
      ['MINUTE', 'bigint', '202405171234'],
      ['HOUR', 'text', '2024-05-17T12'],
      ['MONTH', 'date', '2024-05-01'],
    ]) {
      it(`is a ${timeBucket} as a ${columnType}, and needs no list of keys where the id is the time`, async () => {
        await execute(`CREATE TABLE ${type} (bucket ${columnType}, id timeuuid, PRIMARY KEY (bucket, id))`);
        const id = String(types.TimeUuid.fromDate(new Date('2024-05-17T12:34:59.999Z'), 9999));
        await archive(create({ timeProperty: 'id', timeBucket, bucketColumn: 'bucket' }), entry({ id }));
        expect((await select(`SELECT bucket, id FROM ${type}`)).map(String)).to.eql([`${expected},${id}`]);
        expect(await indexes()).to.eql([]);
      });
    }

    it('says so when the options and the key of a table do not go together', async () => {
      await archive(create({ timeProperty: 'at' }), entry({ id: 1, at: NOON }));
      expect(await setupFault(create({}))).to.include('has "at_day" in its PRIMARY KEY');
      expect(await setupFault(create({ timeProperty: 'at', timeBucket: 'hour' }))).to.include('needs "at_hour"');
      const tooCoarse = create({ timeProperty: 'at', timeBucket: 'hour', bucketColumn: 'at_day' });
      expect(await setupFault(tooCoarse)).to.include('holds the hour');
    });
  });
}
