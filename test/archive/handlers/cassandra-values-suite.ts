import { inspect } from 'node:util';
import { types } from 'cassandra-driver';
import { expect } from 'chai';
import fc from 'fast-check';
import { EntryRejectedError } from 'spaceunit';
import { type CassandraTarget, withoutKinds } from './cassandra-support.ts';
import { archive, propertiesIn, rejectionOf, uniqueName, version } from './support.ts';

const dates = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-30'), noInvalidDate: true });
const doubles = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((value) => !Object.is(value, -0));
const orDigits = (numbers) => fc.oneof(numbers, numbers.map(String));
const inEitherCase = (texts) =>
  fc.oneof(
    texts,
    texts.map((text) => text.toUpperCase()),
  );
const signed = (bits: bigint) => fc.bigInt({ min: -(2n ** (bits - 1n)), max: 2n ** (bits - 1n) - 1n });

const times = fc
  .tuple(
    dates,
    fc.constantFrom(16, 19, 23),
    fc.constantFrom('T', ' '),
    fc.constantFrom('Z', '+0530', '-08:00', '+02', ' UTC', ''),
  )
  .map(([date, length, separator, zone]) => date.toISOString().slice(0, length).replace('T', separator) + zone);

/** For each type, values that both INSERT JSON and the handler must take. */
const TAKEN = {
  timestamp: fc.oneof(
    times,
    orDigits(fc.integer({ min: 2 ** 31, max: 2 ** 45 })),
    fc.constantFrom('2024-05-01', '2024-05-01+0200', '2024-5-1 3:04:05.6Z', '2024-05-01T12:00:00.123000Z'),
    fc.constantFrom('2024-05-01 12:00:00 PST', '2024-05-01 12:00 Europe/Oslo'),
  ),
  date: fc.oneof(
    dates.map((date) => date.toISOString().slice(0, 10)),
    fc.constant('2147483649'),
  ),
  time: dates.map((date) => date.toISOString().slice(11, 23)),
  decimal: fc.oneof(
    orDigits(
      fc.oneof(
        doubles.filter((value) => Math.abs(value) > 1e-3 && Math.abs(value) < 1e6),
        signed(90n),
      ),
    ),
    fc.constantFrom('1.123456789012345678901', '1.50', '-.5', '+7.', '1E+400', '0.00010', 2 ** 63),
  ),
  float: orDigits(fc.integer({ min: -999_999, max: 999_999 }).map((n) => n / 1000)),
  double: fc.oneof(orDigits(doubles), fc.constantFrom('NaN', '-Infinity', '-0.0')),
  tinyint: orDigits(signed(8n).map(Number)),
  int: orDigits(signed(32n).map(Number)),
  bigint: orDigits(signed(64n)),
  varint: orDigits(signed(90n)),
  boolean: fc.oneof(fc.boolean(), inEitherCase(fc.boolean().map(String))),
  uuid: inEitherCase(fc.uuid()),
  timeuuid: inEitherCase(fc.uuid({ version: 1 })),
  inet: fc.oneof(fc.ipV4(), inEitherCase(fc.ipV6()), fc.constantFrom('::', '::ffff:192.0.2.7')),
  blob: fc.uint8Array().map((bytes) => `0x${Buffer.from(bytes).toString('hex')}`),
  text: fc.string({ unit: 'grapheme' }),
  ascii: fc.string(),
  'list<timestamp>': fc.array(dates.map((date) => date.toISOString())),
  'set<uuid>': fc.uniqueArray(fc.uuid()),
  'map<text, float>': fc.dictionary(fc.string(), fc.constantFrom(0.1, '2.5', -3)),
};

/** Values that a column would round, wrap or misread, though INSERT JSON takes some of them. */
const ALTERED = {
  timestamp: ['2024-05-01T12:00:00.123456Z', '2023-02-29', '2024-05-01T24:00Z', 'now', '', 1.5],
  date: ['20240501', '2024-05-01T12:00:00Z', new Date(1)],
  time: ['24:00:00', '12:00'],
  decimal: [NaN, '1,5', '.', '0x10', ''],
  float: [2 ** 24 + 1, Math.PI, 1e39, 1e-50, '0.10000000001'],
  double: [2n ** 53n + 1n, '9007199254740993', '1e400', '1e-400'],
  int: [1.5, '1.5', '2147483648', ' 1'],
  uuid: ['6f9619ff8b864011b42d00c04fc964ff'],
  inet: ['localhost', '192.0.2', 'fe80::1%1', '192.0.2.0/24'],
  blob: ['0xf', 'ff'],
  'list<timestamp>': [['2024-05-01 12:00']],
};

/** Java prints such a number with an exponent and a fraction, which changes the scale that INSERT JSON gives it. */
const isExtreme = (value: number) => !Number.isSafeInteger(value) && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e7);

const jsonOf = (value) =>
  JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `<${item}>` : item)).replace(/"<(-?\d+)>"/g, '$1');

export function storesValues(target: CassandraTarget): void {
  let handler;
  const execute = (statement: string, ...parameters) => target.client().execute(statement, parameters);

  /** Archives the rows, and gives the reason for each id that is rejected. */
  async function reasonsFor(type: string, rows: object[]): Promise<Map<number, string>> {
    const error = await archive(handler, ...rows.map((row) => version(type, row))).catch((error) => error);
    if (error && !(error instanceof EntryRejectedError)) throw error;
    return new Map(error?.rejections.map(({ entry, error }) => [entry.properties.id, error.message]));
  }

  beforeEach(() => (handler = target.handler()));
  afterEach(() => handler.destroy());

  it('stores random entries exactly in a table that it makes, or rejects them by name', async () => {
    const storable = fc.oneof(
      fc.double(),
      fc.integer(),
      signed(80n),
      fc.boolean(),
      fc.string({ unit: 'binary' }),
      fc.date({ noInvalidDate: true }),
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.array(fc.jsonValue({ maxDepth: 1 }), { maxLength: 2 }),
    );
    const unstorable = ['\udc00', new Date(NaN), new Map(), [NaN]];
    const values = fc.oneof({ arbitrary: storable, weight: 15 }, fc.constantFrom(...unstorable));
    const entries = fc.dictionary(fc.constantFrom('a', 'A', 'b c', '"', '_spaceunit_text_a'), values);
    const rows = fc.sample(entries, { seed: 15, numRuns: 600 }).map((row, id) => ({ id, ...row }));
    const type = uniqueName('Random');
    const reasons = new Map();
    for (const batch of [rows.slice(0, 3), rows.slice(3, 300), rows.slice(300)]) {
      for (const [id, reason] of await reasonsFor(type, batch)) reasons.set(id, reason);
    }

    const { rows: found } = await execute(`SELECT * FROM "${type}"`);
    const stored = new Map(found.map((row) => [Number(row.id), withoutKinds(propertiesIn(row, (cell) => cell))]));
    const asKindOf = (value, cell) => {
      if (Array.isArray(value)) return JSON.parse(cell);
      if (cell instanceof types.BigDecimal)
        return typeof value === 'bigint' ? BigInt(cell.toString()) : Number(cell.toString());
      return cell instanceof types.Integer ? Number(cell) : cell;
    };
    expect(reasons.size).to.be.within(20, 200);
    for (const row of rows) {
      const culprit = Object.keys(row).find((name) => unstorable.includes(row[name]));
      if (culprit === undefined) {
        const cells = Object.entries(stored.get(row.id) ?? {}).map(([name, cell]) => [name, asKindOf(row[name], cell)]);
        expect(Object.fromEntries(cells), reasons.get(row.id)).to.eql(row);
      } else {
        expect(reasons.get(row.id)).to.include(`property ${JSON.stringify(culprit).slice(0, -1)}`);
        expect(stored.has(row.id)).to.equal(false);
      }
    }
  });

  it('gives columns of random types what INSERT JSON gives them, or rejects the entry by name', async () => {
    const names = Object.keys(TAKEN);
    const [order] = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed: 15, numRuns: 1 });
    const anyValue = fc.oneof(...Object.values(TAKEN));
    for (const [seed, chosen] of [order.slice(0, 10), order.slice(10)].entries()) {
      const [ours, theirs] = [uniqueName('ours'), uniqueName('theirs')];
      const columns = chosen.map((type, at) => `c${at} ${type}`).join();
      for (const table of [ours, theirs]) await execute(`CREATE TABLE ${table} (id int PRIMARY KEY, ${columns})`);
      const fitting = fc.record(Object.fromEntries(chosen.map((type, at) => [`c${at}`, TAKEN[type]])));
      // Of the strays, INSERT JSON refuses some that the handler keeps exactly: arrays, small numbers and huge ones.
      const stray = fc
        .tuple(fc.nat(chosen.length - 1), anyValue)
        .filter(([at, value]) => !(/^(text|timestamp)$/.test(chosen[at]) && typeof value !== 'string'))
        .filter(([at, value]) => !(/int$|decimal/.test(chosen[at]) && typeof value === 'number' && isExtreme(value)))
        .map(([at, value]) => ({ [`c${at}`]: value }));
      const samples = [fitting, stray].flatMap((arbitrary) => fc.sample(arbitrary, { seed, numRuns: 250 }));
      const rows = samples.map((row, id) => ({ id, ...row }));
      const reasons = await reasonsFor(ours, rows);
      expect(reasons.size).to.be.above(100);
      for (const [id, reason] of reasons) {
        expect(id, `${reason} in ${inspect(rows[id])}`).to.be.at.least(250);
        expect(reason).to.include(`property "${Object.keys(rows[id])[1]}`);
      }
      const taken = rows.filter(({ id }) => !reasons.has(id));
      await Promise.all(taken.map((row) => execute(`INSERT INTO ${theirs} JSON ?`, jsonOf(row))));
      const rowsIn = async (table) => (await execute(`SELECT JSON * FROM ${table}`)).rows.map((row) => row.get(0));
      const [stored, native] = [await rowsIn(ours), await rowsIn(theirs)];
      expect(stored).to.have.length(taken.length);
      for (const [at, json] of native.entries()) {
        expect(stored[at], `${stored[at]} for ${inspect(rows[JSON.parse(json).id])}, not ${json}`).to.equal(json);
      }
    }
  });

  it('rejects by name what a column would alter', async () => {
    const table = uniqueName('altered');
    const columns = Object.keys(ALTERED).map((type, at) => `c${at} ${type}`);
    await execute(`CREATE TABLE ${table} (id int PRIMARY KEY, ${columns.join()})`);
    const rows = Object.values(ALTERED)
      .flatMap((values, at) => values.map((value) => ({ [`c${at}`]: value })))
      .map((row, id) => ({ id, ...row }));
    const reasons = await reasonsFor(table, rows);
    for (const row of rows) expect(reasons.get(row.id) ?? inspect(row)).to.include(`property "${Object.keys(row)[1]}`);
    const unknownZone = version(table, { id: 1, c0: '2024-05-01 12:00 Nowhere/Land' });
    expect(await rejectionOf(handler, unknownZone)).to.include('Nowhere/Land');
    expect((await execute(`SELECT * FROM ${table}`)).rows).to.eql([]);
  });

  it('takes the spellings in a key, but lets no text be the id of a number', async () => {
    const [byUuid, byNumber] = [uniqueName('keyed'), uniqueName('keyed')];
    await execute(`CREATE TABLE ${byUuid} (at timestamp, id uuid, v int, PRIMARY KEY (at, id))`);
    await execute(`CREATE TABLE ${byNumber} (id int PRIMARY KEY)`);
    const key = { id: '6F9619FF-8B86-4011-B42D-00C04FC964FF', at: '2024-05-01 12:00 Europe/Oslo' };
    await archive(handler, version(byUuid, { ...key, v: 1 }), version(byUuid, { ...key, added: true }));
    const { rows } = await execute(`SELECT at, v, added FROM ${byUuid} WHERE at = 1714557600000 AND id = ${key.id}`);
    expect(rows.map((row) => row.values())).to.eql([[new Date('2024-05-01T10:00Z'), null, true]]);
    const nowhere = version(byUuid, { ...key, at: '2024-05-01 12:00 Nowhere/Land' });
    expect(await rejectionOf(handler, nowhere, version(byUuid, key))).to.include('Nowhere/Land');
    await rejectionOf(handler, version(byNumber, { id: '1' }), version(byNumber, { id: 1 }));
  });
}
