import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { Client, types } from 'cassandra-driver';
import { expect } from 'chai';
import { CassandraArchiveOperationHandler, SetupError, SpaceDocument, UnavailableError } from 'spaceunit';
import { serverOrSkip, sharedCassandra, startCassandra } from '../../support/servers/index.ts';
import { continuesFormat1 } from './format-1.ts';
import { archiveEventually, survivesOutages } from './outage-suite.ts';
import { behavesLikeAHandler } from './shared-suite.ts';
import { archive, failureOf, narrowed, propertiesIn, quiet, rejectionOf, uniqueName, version } from './support.ts';

function plain(value) {
  if (![types.BigDecimal, types.Integer, types.Long].some((type) => value instanceof type)) return value;
  return String(value).includes('.') ? Number(String(value)) : narrowed(BigInt(String(value)));
}

async function readFrom(client, keyspace: string, table: string): Promise<object[]> {
  const { rows } = await client.execute(`SELECT * FROM ${keyspace}."${table}"`);
  return rows.map((row) => propertiesIn(row, plain));
}

describe('The Cassandra handler', function () {
  this.timeout(120_000);
  const keyspace = uniqueName('handlers');
  let server;
  let client;
  const create = (options = {}) =>
    new CassandraArchiveOperationHandler({ hosts: server.host, port: server.port, keyspace, ...options });
  const read = (table: string) => readFrom(client, keyspace, table);

  before(async function () {
    server = await serverOrSkip(this, sharedCassandra);
    client = new Client({ ...server.clientOptions, isMetadataSyncEnabled: false });
    await client.execute(
      `CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`,
    );
    await client.execute(`USE ${keyspace}`);
  });
  after(() => client?.shutdown());

  describe('like every handler', () =>
    behavesLikeAHandler({
      handler: create,
      read,
      async tables() {
        const query = `SELECT table_name FROM system_schema.tables WHERE keyspace_name = '${keyspace}'`;
        return (await client.execute(query)).rows.map((row) => row.table_name).filter((name) => name !== '_spaceunit');
      },
      json: true,
      undeclared(row, id) {
        const ids = Object.entries({ ...row, _id: id }).filter(([name]) => /^_?id$/i.test(name));
        const texts = Object.fromEntries(ids.map(([name, value]) => [name, String(value)]));
        return { ...row, ...texts, _spaceunit_id_kind: typeof id === 'string' ? 'text' : 'number' };
      },
      createTable(table, key) {
        const columns = key.map((name) => `"${name}" ${name === 'n' ? 'int' : 'text'}`);
        return client.execute(`CREATE TABLE "${table}" (${columns.join()}, PRIMARY KEY ("${key.join('", "')}"))`);
      },
    }));

  describe('in particular', () => {
    let handler;
    let type: string;
    const entry = (properties) => version(type, properties);
    const setupFault = async () => (await failureOf(archive(handler, entry({ Id: 1 })), SetupError)).message;
    beforeEach(() => {
      handler = create();
      type = uniqueName('Tweet');
    });
    afterEach(() => handler.destroy());

    it('lets a plain client look up any integer id, and takes integers beyond 64 bits', async () => {
      const ids = [0, 127, 128, -128, -129, 2 ** 47, -(2 ** 47) - 1, 2n ** 63n, -(2n ** 63n), 2n ** 64n + 1n];
      await archive(handler, ...ids.map((Id) => entry({ Id, n: Id })));
      for (const id of ids) {
        const { rows } = await client.execute(`SELECT n FROM "${type}" WHERE "Id" = ${id}`);
        expect(rows.map(({ n }) => plain(n))).to.deep.equal([id]);
      }
    });

    it('takes __proto__ for an ordinary name', async () => {
      await archive(handler, entry({ Id: 1, ['__proto__']: 'x' }));
      expect((await client.execute(`SELECT "__proto__" AS value FROM "${type}"`)).rows[0].value).to.equal('x');
    });

    it('refuses a value of another kind than its column has', async () => {
      await archive(handler, entry({ Id: 1, n: 1, s: 'x', yes: true, at: new Date(0) }));
      for (const bad of [{ n: '1' }, { n: NaN }, { n: -0 }, { s: 1 }, { s: Buffer.of(1) }, { yes: 1 }, { at: 0 }]) {
        expect(await rejectionOf(handler, entry({ Id: 2, ...bad }))).to.include(`property "${Object.keys(bad)[0]}"`);
      }
      expect(await rejectionOf(handler, entry({ Id: '2' }))).to.include('property "Id"');
      expect(await read(type)).to.have.length(1);
    });

    it('refuses a key, a name or an entry that Cassandra has no room for', async () => {
      for (const bad of [
        { Id: '' },
        { Id: 'é'.repeat(40_000) },
        { Id: 'a', '': 1 },
        { Id: 'a', s: 'x'.repeat(17e6) },
      ]) {
        await rejectionOf(handler, entry(bad), entry({ Id: 'good' }));
      }
      expect(await read(type)).to.deep.equal([{ Id: 'good' }]);
    });

    it('takes an entry just short of 15 MiB', async () => {
      handler = create({ requestTimeout: 100_000 });
      const text = 'x'.repeat(15 * 2 ** 20 - 100);
      await archive(handler, entry({ Id: 1, text }), entry({ Id: 2 }));
      expect((await read(type)).map((row) => row.text?.length)).to.have.members([text.length, undefined]);
    });

    it('takes a batch of more rows than a connection has room for', async () => {
      const batches = [0, 1, 2, 3, 4].map((at) => Array.from({ length: 900 }, (_, n) => entry({ Id: at * 900 + n })));
      await Promise.all(batches.map((batch) => archive(handler, ...batch)));
      expect(await read(type)).to.have.length(4500);
    });

    it('honours a table that was made for it, with its unquoted names and its types', async () => {
      await client.execute('CREATE TYPE place (city text, zip int)');
      await client.execute(`CREATE TABLE ${type} (id bigint PRIMARY KEY, i int, s smallint, d double, f float, yes boolean,
        day date, key_ uuid, tags set<text>, ns frozen<list<int>>, counts map<text, bigint>, place frozen<place>)`);
      const key_ = '123e4567-e89b-42d3-a456-426614174000';
      const row = { i: -7, s: 300, d: 0.1, f: 0.5, yes: false, day: '2024-02-29', key_, tags: ['a', 'b'], ns: [2, 1] };
      const rest = { counts: { a: 1 }, place: { city: 'Oslo', zip: null } };
      await archive(handler, entry({ Id: 5n, ...row, ...rest, Added: 'x' }));
      for (const bad of [
        ...[1.9, '', 2 ** 31].map((i) => ({ i })),
        ...[NaN, 2n ** 63n].map((a) => ({ counts: { a } })),
        { yes: 'false' },
        { f: 0.1 },
        { d: 2n ** 53n + 1n },
        { day: '2023-02-29' },
        { key_: 'x' },
        { ns: [1, null] },
        { tags: ['a', 'a'] },
        { place: { street: 'x' } },
        { I: 1, i: 2 },
      ]) {
        expect(await rejectionOf(handler, entry({ Id: 6, ...bad }))).to.include(`property "${Object.keys(bad).at(-1)}`);
      }
      const { rows } = await client.execute(`SELECT JSON * FROM ${type}`);
      expect(rows.map((json) => JSON.parse(json['[json]']))).to.deep.equal([
        { id: 5, ...row, ...rest, '"Added"': 'x' },
      ]);
    });

    it('honours a compound primary key that includes the id', async () => {
      await client.execute(`CREATE TABLE "${type}" (user text, "Id" int, n int, PRIMARY KEY (user, "Id"))`);
      await archive(handler, entry({ Id: 1, user: 'a', n: 1 }), entry({ Id: 2, user: 'a', n: 2 }));
      expect(await rejectionOf(handler, entry({ Id: 3 }), entry({ Id: 1, user: 'a' }))).to.include('property "user"');
      expect(await read(type)).to.deep.equal([
        { Id: 1, user: 'a' },
        { Id: 2, user: 'a', n: 2 },
      ]);
    });

    it('says so when a table is not keyed by the id', async () => {
      await client.execute(`CREATE TABLE ${type} (user text PRIMARY KEY, id int)`);
      expect(await setupFault()).to.include('PRIMARY KEY');
    });

    it('follows a table that is dropped, or made anew with other types', async () => {
      await archive(handler, entry({ Id: 1, n: 2 ** 30 }));
      await client.execute(`DROP TABLE "${type}"`);
      await archiveEventually(handler, entry({ Id: 2, n: 2 ** 30 }));
      await client.execute(`DROP TABLE "${type}"`);
      await client.execute(`CREATE TABLE "${type}" ("Id" varint PRIMARY KEY, n double)`);
      await archiveEventually(handler, entry({ Id: 3, n: 2 ** 30 }));
      expect(await read(type)).to.deep.equal([{ Id: 3, n: 2 ** 30 }]);
    });

    it('records its format, and leaves a table of a later one alone', async () => {
      await archive(handler, entry({ Id: 1 }));
      await handler.destroy();
      const { rows } = await client.execute(`DESCRIBE TABLE "${type}"`);
      expect(rows[0].create_statement).to.include('spaceunit format 1');
      await client.execute(`ALTER TABLE "${type}" WITH comment = 'spaceunit format 3'`);
      handler = create();
      expect(await setupFault()).to.include('format 3');
    });

    it('goes on with an archive of format 1, whose clock was ahead', async () => {
      const old = uniqueName('old');
      const sample = readFileSync(new URL('../format-1/cassandra.cql', import.meta.url), 'utf8');
      for (const statement of sample.replaceAll('sample', old).trim().split('\n')) await client.execute(statement);
      handler = create({ keyspace: old });
      await continuesFormat1(handler, (table) => readFrom(client, old, table));
    });

    it('shows the statement that creates a missing keyspace, and goes on once it has been run', async () => {
      const missing = uniqueName('missing');
      handler = create({ keyspace: missing });
      await client.execute(/CREATE KEYSPACE .*/.exec(await setupFault())[0]);
      await archive(handler, entry({ Id: 1 }));
      expect(await readFrom(client, missing, type)).to.deep.equal([{ Id: 1 }]);
    });

    it('creates the keyspace when it is given a replication, and writes at its consistency', async () => {
      const created = uniqueName('created');
      handler = create({ keyspace: created, replication: 'datacenter1:3' });
      expect((await failureOf(archive(handler, entry({ Id: 1 })), UnavailableError)).message).to.include('QUORUM');
      await handler.destroy();
      handler = create({ keyspace: created, writeConsistency: 'ONE' });
      await archive(handler, entry({ Id: 2 }));
      expect(await readFrom(client, created, type)).to.deep.equal([{ Id: 2 }]);
    });

    it('lists the data centres when it is given a wrong one', async () => {
      handler = create({ localDataCenter: 'east' });
      expect(await setupFault()).to.include('datacenter1');
    });

    it('names a file of authorities that it cannot read', async () => {
      handler = create({ tlsCaFile: 'no-such.pem' });
      expect(await setupFault()).to.include('no-such.pem');
    });
  });
});

describe('The Cassandra handler, on a server that fails', function () {
  this.timeout(400_000);
  let server;
  const create = (options) =>
    new CassandraArchiveOperationHandler({
      hosts: `${server.host}:${server.port}`,
      keyspace: 'archive',
      replication: 1,
      ...options,
    });

  before(async function () {
    server = await serverOrSkip(this, () => startCassandra({ crashSafe: true, login: true, tls: true }));
  });
  after(() => server?.stop());

  describe('in an outage', () =>
    survivesOutages({
      server: () => server,
      handler: (options) => create({ ...server.credentials, ...options }),
      read(table) {
        const client = new Client(server.clientOptions);
        return readFrom(client, 'archive', table).finally(() => client.shutdown());
      },
    }));

  it('connects through TLS to a server that it trusts, and to no other', async () => {
    const trusting = create({ ...server.credentials, tlsCaFile: server.tlsCaFile });
    const wary = create({ ...server.credentials, tls: true });
    try {
      await archive(trusting, version('Secure', { Id: 1 }));
      expect((await failureOf(archive(wary, version('Secure', { Id: 2 })), SetupError)).message).to.include('TLS');
    } finally {
      await Promise.all([trusting.destroy(), wary.destroy()]);
    }
  });

  it('archives with a login that may only write to its table, and says once what that costs', async () => {
    const warnings = [];
    const logger = { ...quiet, warn: (_, message) => warnings.push(message) };
    const handler = create({ keyspace: 'narrow', username: 'writer', password: 'word', logger });
    const admin = new Client(server.clientOptions);
    try {
      for (const statement of [
        "CREATE KEYSPACE narrow WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
        'CREATE TABLE narrow.event (id int PRIMARY KEY, v int)',
        "CREATE ROLE writer WITH LOGIN = true AND PASSWORD = 'word'",
        'GRANT MODIFY ON narrow.event TO writer',
      ]) {
        await admin.execute(statement);
      }
      for (const v of [1, 2]) await handler.archive([new SpaceDocument('Event', { id: 1, v })]);
      expect(await readFrom(admin, 'narrow', 'event')).to.eql([{ id: 1, v: 2 }]);
      expect(warnings).to.have.length(1);
      expect(warnings[0]).to.include('the clock alone');
    } finally {
      await Promise.all([admin.shutdown(), handler.destroy()]);
    }
  });

  it('says what to fix for a missing login, a wrong one and a missing grant, and shows no password', async () => {
    const handlers = [create({}), create({ username: 'late', password: 's3cret-word' })];
    const admin = new Client(server.clientOptions);
    const faultOf = (handler) => failureOf(archive(handler, version('Tweet', { Id: 1 })), SetupError);
    try {
      for (const handler of handlers) {
        const error = await faultOf(handler);
        expect(error.message).to.include('username and password');
        expect(inspect(error, { depth: 10 })).not.to.include('s3cret');
      }
      await admin.execute("CREATE ROLE late WITH LOGIN = true AND PASSWORD = 's3cret-word'");
      expect((await faultOf(handlers[1])).message).to.include('Grant');
    } finally {
      await Promise.all([admin.shutdown(), ...handlers.map((handler) => handler.destroy())]);
    }
  });
});
