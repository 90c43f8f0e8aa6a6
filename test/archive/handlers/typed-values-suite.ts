import { expect } from 'chai';
import { BSON } from 'mongodb';
import { Binary, BsonValue, Decimal, ObjectId, SpaceDocument, Uuid } from 'spaceunit';
import type { Target } from './shared-suite.ts';
import { archive, uniqueName, version } from './support.ts';

const HEX = '650000000000000000000a01';
const UUID = '3b241101-e2bb-4255-8caf-4136c566a962';
const BYTES = Buffer.of(0, 255, 7);
const TIMESTAMP = { $timestamp: { t: 1_700_000_000, i: 2 } };

export function keepsTypedValues(target: Target): void {
  let handler;
  let type: string;
  const store = (...rows) => archive(handler, ...rows.map((row) => version(type, row)));
  async function digitsIn(column) {
    const values = (await target.digits?.(type, column)) ?? (await target.read(type)).map((row) => row[column]);
    // MySQL's JSON holds a long number as text.
    return values.map((value) => String(value).replaceAll('"', ''));
  }

  beforeEach(() => {
    handler = target.handler();
    type = uniqueName('Export');
  });
  afterEach(() => handler.destroy());

  it('stores each in its BSON type, or else as text, bytes and JSON', async () => {
    const values = { oid: new ObjectId(HEX), uuid: new Uuid(UUID), md5: new Binary(BYTES, 5) };
    await store({ Id: 1, ...values, ts: new BsonValue(TIMESTAMP), list: [...Object.values(values), BYTES] });
    const [row] = await target.read(type);
    const parse = target.json === true ? JSON.parse : (stored) => stored;
    const found = { ...row, ts: parse(row.ts), list: parse(row.list) };
    if (target.json) {
      expect(found).to.eql({
        Id: 1,
        oid: HEX,
        uuid: UUID,
        md5: BYTES,
        ts: TIMESTAMP,
        list: [HEX, UUID, 'AP8H', 'AP8H'],
      });
    } else {
      const typed = { oid: new BSON.ObjectId(HEX), uuid: new BSON.UUID(UUID), md5: new BSON.Binary(BYTES, 5) };
      const list = [...Object.values(typed), new BSON.Binary(BYTES)];
      const ts = new BSON.Timestamp(TIMESTAMP.$timestamp);
      expect(await target.extendedJson(type)).to.deep.include(BSON.EJSON.serialize({ ...typed, ts, list }));
    }
  });

  it('keeps the digits of decimals and of integers beyond 64 bits, also after an ordinary number', async () => {
    const decimals = ['1.123456789012345678', '-912345678901234.57', '1.25', `0.${'1234567'.repeat(7)}`];
    const numbers = [0.5, ...decimals.map((digits) => new Decimal(digits)), 2n ** 64n + 1n, -(3n ** 99n)];
    for (const [Id, n] of numbers.entries()) await store({ Id, n });
    expect(await digitsIn('n')).to.have.members(numbers.map(String));
  });

  it('keeps a number that is beyond the range of a double', async () => {
    await store({ Id: 1, n: new Decimal('1e400') });
    expect((await digitsIn('n'))[0]).to.match(/^1(e\+?400|0{400})$/i);
  });

  it('keeps the digits of nested numbers', async () => {
    const list = [new Decimal('1.123456789012345678'), 2n ** 64n + 1n];
    await store({ Id: 1, list });
    expect((await digitsIn('list'))[0].match(/[\d.]+/g)).to.eql(list.map(String));
  });

  for (const [kind, idOf] of Object.entries({
    'an ObjectId': (n) => new ObjectId(HEX.replace(/.$/, n)),
    'a Uuid': (n) => new Uuid(UUID.replace(/.$/, n)),
    'a Decimal': (n) => new Decimal(`1.00000000000000000000${n}`),
    'an integer beyond 64 bits': (n) => 2n ** 70n + BigInt(n),
    'a Date': (n) => new Date(1_700_000_000_000 + n),
    bytes: (n) => Buffer.of(255, 0, n),
  })) {
    it(`keeps one row for each id that is ${kind}, declared or not`, async () => {
      await store({ Id: idOf(1), n: 1 }, { Id: idOf(2), n: 2 });
      await store({ Id: idOf(1), n: 3 });
      expect((await target.read(type)).map(({ n }) => n)).to.have.members([2, 3]);

      const undeclared = uniqueName('Export');
      for (const [id, n] of [1, 2, 1].map((one, at) => [one, at + 1])) {
        await handler.archive([new SpaceDocument(undeclared, { _id: idOf(id), n })]);
      }
      const document = await target.extendedJson?.(type);
      if (document) expect(document._id).to.eql(document.Id);
      expect((await target.read(undeclared)).map(({ n }) => n)).to.have.members([2, 3]);
    });
  }
}
