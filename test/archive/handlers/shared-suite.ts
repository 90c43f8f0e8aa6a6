import { expect } from 'chai';
import fc from 'fast-check';
import {
  ArchivePollingContainerConfigurer,
  EmbeddedSpaceConfigurer,
  GigaSpaceConfigurer,
  EntryRejectedError,
  SpaceClass,
  SpaceDocument,
  SpaceId,
  SpaceUnitError,
} from 'spaceunit';
import { keysEntries } from './identity-suite.ts';
import { keepsTypedValues } from './typed-values-suite.ts';
import { archive, delivery, failureOf, nested, quiet, rejectionOf, uniqueName, version } from './support.ts';

export interface Target {
  /** A new handler on the same database. */
  handler(): { archive; destroy; supportsBatchArchiving };
  /** The rows of a table, read with the plain driver. */
  read(table: string): Promise<object[]>;
  /** The values of a column as text, where `read` would round them. */
  digits?(table: string, column: string): Promise<string[]>;
  /** The first document of a collection, in a database that has the types of BSON. */
  extendedJson?(table: string): Promise<object>;
  /** The names of the tables that hold entries. */
  tables(): Promise<string[]>;
  /** Whether objects and arrays are stored as JSON, and whether `read` has parsed that. */
  json: boolean | 'parsed';
  /** What the driver reads where the database has no type of its own for a value. */
  native?(value: unknown): unknown;
  /** What `read` gives for an entry of a type that declares no id, where other entries may be keyed otherwise. */
  undeclared(properties: object, id: unknown, isMixed?: boolean): object;
  /** Creates a table as a user would, with these columns as its key: `n` holds numbers, and any other text. */
  createTable?(table: string, key: string[]): unknown;
}

const TWEET_ID = 1_234_567_890_123_456_789n;

const cyclic = { self: {} };
cyclic.self = cyclic;

export function behavesLikeAHandler(target: Target): void {
  const native = (value) => (target.native ? target.native(value) : value);
  const undeclared = (row) => target.undeclared(row, row.id ?? row.Id);
  let handler;
  let type: string;
  const entry = (properties) => version(type, properties);
  const store = (...rows) => archive(handler, ...rows.map(entry));
  const expectRows = async (...rows) => expect(await target.read(type)).to.have.deep.members(rows);

  beforeEach(() => {
    handler = target.handler();
    type = uniqueName('Tweet');
  });
  afterEach(() => handler.destroy());

  describe('values', () => {
    it('stores each kind of value natively', async () => {
      const row = {
        Id: 'a',
        text: 'naïve 😀 \'"; DROP TABLE x; --',
        empty: '',
        digits: '007',
        word: 'false',
        yes: true,
        no: false,
        zero: 0,
        negative: -129,
        safe: Number.MAX_SAFE_INTEGER,
        fraction: 0.1 + 0.2,
        tiny: -5e-324,
        greatest: 2n ** 63n - 1n,
        least: -(2n ** 63n),
        date: new Date('2024-02-29T12:34:56.789Z'),
        early: new Date('1901-01-01T00:00:00.001Z'),
        bytes: Buffer.from([0, 255, 1]),
      };
      await store({ ...row, view: new Uint8Array([9, 8, 7, 6]).subarray(1, 3), nothing: null, absent: undefined });
      const expected = Object.fromEntries(Object.entries(row).map(([name, value]) => [name, native(value)]));
      await expectRows({ ...expected, view: Buffer.from([8, 7]) });
    });

    it('stores nested objects and arrays whole', async () => {
      class Point {
        x = 1;
      }
      class Link {
        #to = 7;
        toJSON() {
          return { to: this.#to };
        }
      }
      const value = {
        list: [1, 'two', null, [], {}, [true, 1.5]],
        'a.b': { $gt: 0 },
        point: { x: 1 },
        link: { to: 7 },
      };
      await store({ Id: 1, value: { ...value, point: new Point(), link: new Link() }, none: [] });
      const [row] = await target.read(type);
      const parse = target.json === true ? JSON.parse : (stored) => stored;
      expect([parse(row.value), parse(row.none)]).to.deep.equal([value, []]);
    });

    it('keeps every digit of a nested bigint, and every millisecond of a nested Date', async () => {
      const user = { id: TWEET_ID, since: new Date(1) };
      await store({ Id: 1, user });
      const since = '1970-01-01T00:00:00.001Z';
      const json = target.json === 'parsed' ? { ...user, since } : `{"id":${TWEET_ID},"since":"${since}"}`;
      await expectRows({ Id: 1, user: target.json ? json : user });
    });

    for (const values of [
      [1, 1.5, TWEET_ID],
      [TWEET_ID, 1.5, 1],
      [1.5, -TWEET_ID, 2 ** 40],
    ]) {
      it(`takes a property that is ${values.join(', then ')}`, async () => {
        const rows = values.map((n, Id) => ({ Id, n }));
        for (const row of rows) await store(row);
        await expectRows(...rows);
      });
    }

    for (const ids of [
      [20, TWEET_ID, TWEET_ID + 1n],
      [TWEET_ID, -20, 2 ** 53 - 1],
    ]) {
      it(`takes the ids ${ids.join(', then ')}`, async () => {
        for (const Id of ids) await store({ Id });
        await expectRows(...ids.map((Id) => ({ Id })));
      });
    }

    it('reads back arbitrary numbers and text exactly', async () => {
      const arbitrary = fc.record({
        n: fc.oneof(
          fc.maxSafeInteger(),
          fc.integer({ min: -70_000, max: 70_000 }),
          fc.double({ noNaN: true, noDefaultInfinity: true, noInteger: true }),
          fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n - 1n }),
          fc.bigInt({ min: -(2n ** 63n), max: -(2n ** 53n) }),
        ),
        s: fc.string({ unit: 'grapheme' }),
      });
      const rows = fc.sample(arbitrary, { seed: 1, numRuns: 523 }).map((row, Id) => ({ Id, ...row }));
      await store(...rows);
      expect((await target.read(type)).sort((a, b) => a.Id - b.Id)).to.deep.equal(rows);
    });

    it('adds columns as properties appear, also after a null', async () => {
      await store({ Id: 1, later: null });
      await store({ Id: 2, later: 5 }, { Id: 3, other: 'x' });
      await expectRows({ Id: 1 }, { Id: 2, later: 5 }, { Id: 3, other: 'x' });
    });
  });

  describe('refusals', () => {
    for (const [what, value, path = 'bad'] of [
      ['half of a surrogate pair', 'a\ud800'],
      ['an invalid Date', new Date(NaN)],
      ['a Set', new Set([1])],
      ['a Map', new Map([[1, 2]])],
      ['a function', () => 1],
      ['a symbol', Symbol('s')],
      ['a Float64Array', new Float64Array(1)],
      ['a nested Set', { list: [0, new Set()] }, 'bad.list[1]'],
      ['undefined in an array', [undefined], 'bad[0]'],
      ['an object whose toJSON throws', Object.create({ toJSON: () => JSON.parse('') })],
      ['a cycle', cyclic, 'bad.self'],
      ['nesting 250 deep', nested(250), 'bad.next'],
    ] as [string, unknown, string?][]) {
      it(`refuses ${what} by name, and stores the rest`, async () => {
        const reason = await rejectionOf(handler, entry({ Id: 2, bad: value }), entry({ Id: 1 }), entry({ Id: 3 }));
        expect(reason).to.include(`${type} 2`).and.include(`property "${path}`);
        await expectRows({ Id: 1 }, { Id: 3 });
      });
    }

    it('lets no refused value decide what its property may hold', async () => {
      await rejectionOf(handler, entry({ Id: 1, n: new Set() }));
      await store({ Id: 2, n: 2 });
      await expectRows({ Id: 2, n: 2 });
    });

    it('refuses a NUL in a name', async () => {
      expect(await rejectionOf(handler, entry({ Id: 2, 'a\0b': 1 }), entry({ Id: 1 }))).to.include('"a\\u0000b"');
      await expectRows({ Id: 1 });
    });

    it('lets no missing id, and no id that looks like a query, touch another entry', async () => {
      await store({ Id: 1, text: 'kept' });
      for (const Id of [undefined, null, NaN, { $gt: 0 }, [1], /1/, true]) {
        expect(await rejectionOf(handler, entry({ Id, text: 'intruder' }))).to.include('property "Id"');
      }
      await expectRows({ Id: 1, text: 'kept' });
    });

    it('keeps the older version of a batch whose newer one is refused', async () => {
      const older = entry({ Id: 1, n: 1 });
      await rejectionOf(handler, entry({ Id: 1, n: Symbol('s') }), older);
      await expectRows({ Id: 1, n: 1 });
    });
  });

  describe('names', () => {
    it('takes reserved words, spaces, quotes and punctuation', async () => {
      const names = ['select', 'order', 'two words', 'say "hi"', "it's", 'a.b', '$price', '?', ';--', 'größe', '7'];
      const row = {
        'the "id"': 1,
        ...Object.fromEntries([...names, 'constructor', 'rowid'].map((name) => [name, name])),
      };
      const context = (stamp) => ({ metadataOf: () => ({ typeName: type, declaredId: ['the "id"'], id: 1, stamp }) });
      for (const stamp of [10, 20]) await handler.archive([entry({ ...row, stamp })], context(stamp));
      await expectRows({ ...row, stamp: 20 });
    });

    it('keeps properties apart that differ by case alone, also after a restart', async () => {
      await store({ Id: 1, id: 'a', name: 'b', Name: 'c' });
      await handler.destroy();
      handler = target.handler();
      await store({ Id: 2, Name: 'c', name: 'b', id: 'a' });
      const [first, second] = await target.read(type);
      expect(Object.values({ ...first, Id: 0 })).to.have.members([0, 'a', 'b', 'c']);
      expect({ ...second, Id: 0 }).to.deep.equal({ ...first, Id: 0 });
    });

    it('gives each type a table of its own, whatever its name', async () => {
      const long = 'x'.repeat(300);
      const types = [
        'order',
        'Order',
        'a.b',
        'a_b',
        'a b',
        'a$b',
        'system.x',
        'sqlite_x',
        '"*/',
        `${long}1`,
        `${long}2`,
      ];
      const before = await target.tables();
      await archive(handler, ...types.map((name) => version(name, { Id: 1, name })));
      const tables = (await target.tables()).filter((table) => !before.includes(table));
      const rows = await Promise.all(tables.map((table) => target.read(table)));
      expect(rows).to.have.deep.members(types.map((name) => [{ Id: 1, name }]));
    });
  });

  describe('versions', () => {
    for (const redelivery of [false, true]) {
      it(`keeps the newest, whatever arrives late or twice${redelivery ? ' as a redelivery' : ''}`, async () => {
        const [first, second] = [entry({ Id: 1, n: 9, gone: 'x' }), entry({ Id: 1, n: 2 })];
        const other = entry({ Id: 2 });
        for (const batch of [[second], [first, other], [second], [first]]) {
          await handler.archive(batch, delivery({ redelivery }));
        }
        await expectRows({ Id: 1, n: 2 }, { Id: 2 });
      });
    }

    it('leaves nothing of an older version that had more properties', async () => {
      await store({ Id: 1, a: 1, b: 'x', c: 'y' });
      await store({ Id: 1, a: 2, c: null });
      await expectRows({ Id: 1, a: 2 });
    });

    it('clears a column that another handler added', async () => {
      const other = target.handler();
      await store({ Id: 1, a: 1 });
      await archive(other, entry({ Id: 1, a: 2, b: 2 })).finally(() => other.destroy());
      await store({ Id: 1, a: 3 });
      await expectRows({ Id: 1, a: 3 });
    });

    it('takes 1 and 1n for one id', async () => {
      await store({ Id: 1, n: 1 }, { Id: 1n, n: 2 });
      await expectRows({ Id: 1, n: 2 });
    });

    it('ends with the newest of each id when handlers race with shuffled batches', async () => {
      const rows = Array.from({ length: 300 }, (_, n) => ({ Id: n % 20, n, [`p${n % 7}`]: n }));
      const entries = rows.map(entry);
      const orders = fc.sample(fc.shuffledSubarray(entries, { minLength: 300 }), { seed: 2, numRuns: 2 });
      const handlers = [handler, target.handler()];
      const calls = orders.flatMap((order, at) =>
        [0, 100, 200].map((from) => handlers[at].archive(order.slice(from, from + 100), delivery({ redelivery: !at }))),
      );
      await Promise.all(calls).finally(() => handlers[1].destroy());
      await expectRows(...rows.slice(-20));
    });
  });

  describe('calls', () => {
    it('takes batches, empty ones included', async () => {
      expect(handler.supportsBatchArchiving()).to.equal(true);
      await store();
      expect(await target.tables()).not.to.include(type);
    });

    it('takes instances and documents without a container, each as the newest version', async () => {
      @SpaceClass
      class Invoice {
        @SpaceId code: string;
        total: number;
        constructor(code: string, total: number) {
          this.code = code;
          this.total = total;
        }
      }
      await handler.archive([new Invoice('a', 2), new SpaceDocument(type, { id: 1 })]);
      await handler.archive([new Invoice('a', 1)]);
      expect(await target.read('Invoice')).to.deep.equal([{ code: 'a', total: 1 }]);
      await expectRows(undeclared({ id: 1 }));
    });

    it('serves a container, which parks the one entry that is refused', async () => {
      const space = new EmbeddedSpaceConfigurer(type);
      const gigaSpace = await new GigaSpaceConfigurer(space).create();
      const rows = [1, TWEET_ID, 3].map((Id) => ({ Id, n: Id }));
      await gigaSpace.writeMultiple([{ Id: 2, n: '\ud800' }, ...rows].map((row) => new SpaceDocument(type, row)));
      const configurer = new ArchivePollingContainerConfigurer(gigaSpace).archiveHandler(handler).template(type);
      const container = await configurer.logger(quiet).create();
      try {
        await container.idle();
        await gigaSpace.write(new SpaceDocument(type, { Id: 3 }));
        await container.idle();
        expect((await container.parked()).map(({ id }) => id)).to.deep.equal([2]);
        await expectRows(...[rows[0], rows[1], { Id: 3 }].map(undeclared));
      } finally {
        await container.discard();
        await container.destroy();
        await space.destroy();
      }
    });

    it('keeps the newer version when a parked one is replayed after it', async () => {
      // An archive that is ahead makes the space lift its stamps, by then with both versions in it.
      const stamp = (Date.now() + 60_000) * 1000;
      const metadataOf = () => ({ typeName: type, idProperty: 'Id', declaredId: undefined, id: 1, stamp });
      await handler.archive([new SpaceDocument(type, { Id: 1, n: 3 })], { metadataOf });
      const space = new EmbeddedSpaceConfigurer(type);
      const gigaSpace = await new GigaSpaceConfigurer(space).create();
      const refused = new Set([2]);
      const refusing = {
        supportsBatchArchiving: () => true,
        archive(entries, context) {
          if (!refused.has(entries[0].properties.n)) return handler.archive(entries, context);
          const rejections = [{ entry: entries[0], error: new Error('Not yet') }];
          throw new EntryRejectedError('Not yet', { rejections });
        },
      };
      const configurer = new ArchivePollingContainerConfigurer(gigaSpace).archiveHandler(refusing).template(type);
      const container = await configurer.logger(quiet).create();
      try {
        for (const n of [2, 1])
          await gigaSpace.write(new SpaceDocument(type, { Id: 1, n })).then(() => container.idle());
        refused.clear();
        expect(await container.replay()).to.equal(1);
        await container.idle();
        expect(await container.parked()).to.eql([]);
        await expectRows(undeclared({ Id: 1, n: 1 }));
      } finally {
        await container.destroy();
        await space.destroy();
      }
    });

    it('rejects an entry that has no id or no type', async () => {
      const bad = [new SpaceDocument(type, { text: 'x' }), { id: 2 }];
      const call = handler.archive([...bad, new SpaceDocument(type, { id: 1 })]);
      expect((await failureOf(call, EntryRejectedError)).rejections.map(({ entry }) => entry)).to.deep.equal(bad);
      await expectRows(undeclared({ id: 1 }));
    });

    it('does not change the entries', async () => {
      await store(Object.freeze({ Id: 1, n: 1 }));
      await expectRows({ Id: 1, n: 1 });
    });

    it('writes nothing once its signal has aborted', async () => {
      await store({ Id: 1 });
      const reason = new Error('Too late');
      const call = handler.archive([entry({ Id: 2 })], delivery({ signal: AbortSignal.abort(reason) }));
      expect(await failureOf(call)).to.equal(reason);
      await expectRows({ Id: 1 });
    });

    it('refuses work after it is destroyed', async () => {
      await handler.destroy();
      expect((await failureOf(store({ Id: 1 }), SpaceUnitError)).message).to.include('destroyed');
    });
  });

  describe('the types of Extended JSON', () => keepsTypedValues(target));

  describe('ids and runs', () => keysEntries(target));
}
