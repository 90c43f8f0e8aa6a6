import { inspect } from 'node:util';
import { Client } from 'cassandra-driver';
import { expect } from 'chai';
import { CassandraArchiveOperationHandler, SetupError, SpaceDocument } from 'spaceunit';
import { serverOrSkip, startCassandra } from '../../support/servers/index.ts';
import { columnsOf, readFrom } from './cassandra-support.ts';
import { survivesOutages } from './outage-suite.ts';
import { archive, failureOf, quiet, rejectionOf, version } from './support.ts';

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
    const settings = {
      columns_per_table_fail_threshold: 8,
      items_per_collection_fail_threshold: 3,
      write_consistency_levels_disallowed: ['ALL'],
    };
    server = await serverOrSkip(this, () => startCassandra({ crashSafe: true, login: true, tls: true, settings }));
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

  describe('and has limits of its own', () => {
    // Guardrails do not bind a superuser.
    const login = { keyspace: 'limited', username: 'bound', password: 'word' };
    let admin;
    let handler;
    before(async () => {
      admin = new Client(server.clientOptions);
      for (const statement of [
        "CREATE KEYSPACE limited WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
        'CREATE TABLE limited.lists (id int PRIMARY KEY, items list<int>)',
        "CREATE ROLE bound WITH LOGIN = true AND PASSWORD = 'word'",
        'GRANT ALL ON KEYSPACE limited TO bound',
      ]) {
        await admin.execute(statement);
      }
      handler = create(login);
    });
    after(() => Promise.all([admin?.shutdown(), handler?.destroy()]));

    it('rejects the entry that breaks a guardrail, and adds no column for it', async () => {
      const bad = version('lists', { id: 1, items: [1, 2, 3, 4], extra: 1 });
      expect(await rejectionOf(handler, bad, version('lists', { id: 2, items: [1] }))).to.include('Guardrail');
      await rejectionOf(handler, version('lists', { id: 2, items: [1, 2, 3, 4] }), version('lists', { id: 3 }));
      expect(await readFrom(admin, 'limited', 'lists')).to.have.deep.members([{ id: 2, items: [1] }, { id: 3 }]);
      expect(await columnsOf(admin, 'limited', 'lists')).to.have.length(2);
    });

    it('rejects the entry that needs more columns than the server allows', async () => {
      const wide = version('Wide', { id: 1, ...Object.fromEntries('abcdefgh'.split('').map((name) => [name, 1])) });
      const others = [version('Wide', { id: 2, x: 1 }), version('Wide', { id: 3, y: 1 })];
      expect(await rejectionOf(handler, wide, ...others)).to.include('columns');
      expect(await columnsOf(admin, 'limited', 'Wide')).to.eql(['id varint', 'x decimal', 'y decimal']);
      expect(await readFrom(admin, 'limited', 'Wide')).to.have.length(2);
    });

    it('blames no entry for what the server refuses of every entry', async () => {
      const strict = create({ ...login, writeConsistency: 'ALL' });
      const call = archive(strict, version('lists', { id: 9 })).finally(() => strict.destroy());
      expect((await failureOf(call, SetupError)).message).to.include('consistency');
    });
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
