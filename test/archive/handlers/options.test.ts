import { inspect } from 'node:util';
import { expect } from 'chai';
import {
  CassandraArchiveOperationHandler as Cassandra,
  CassandraArchiveOperationHandlerConfigurer,
  MongoArchiveOperationHandler as Mongo,
  MongoArchiveOperationHandlerConfigurer,
  SqliteArchiveOperationHandler as Sqlite,
  SqliteArchiveOperationHandlerConfigurer,
} from 'spaceunit';

describe("The handlers' options", () => {
  const cassandra = { hosts: '127.0.0.1', keyspace: 'archive' };
  const mongo = { uri: 'mongodb://127.0.0.1/archive' };

  for (const [Handler, options, message] of [
    [Sqlite, {}, 'file is required'],
    [Sqlite, { file: ':memory:' }, 'file must name a file'],
    [Sqlite, { fiel: 'a.db' }, 'fiel is no option. Did you mean "file"'],
    [Mongo, { ...mongo, requestTimout: 1 }, 'Did you mean "requestTimeout"'],
    [Mongo, { ...mongo, writeConcern: { jornal: true } }, 'Did you mean "journal"'],
    [Cassandra, { ...cassandra, writeConsistancy: 'ALL' }, 'Did you mean "writeConsistency"'],
    [Mongo, {}, 'uri is required'],
    [Mongo, { uri: 'mongodb://127.0.0.1' }, 'db is required'],
    [Mongo, { uri: 'mongodb://a:b@c@127.0.0.1/archive' }, 'percent-encoded'],
    [Mongo, { uri: `${mongo.uri}?w=0` }, 'must not be w=0'],
    [Mongo, { ...mongo, writeConcern: 'UNACKNOWLEDGED' }, 'must not be w=0'],
    [Mongo, { ...mongo, db: 'a.b' }, 'db must be'],
    [Cassandra, { ...cassandra, keyspace: 'a-b' }, 'keyspace must be'],
    [Cassandra, { ...cassandra, port: 70_000 }, 'port must be at most'],
    [Cassandra, { ...cassandra, writeConsistency: 'SERIAL' }, 'writeConsistency must be one of'],
    [Cassandra, { ...cassandra, ttl: 0 }, 'ttl must be'],
    [Cassandra, { ...cassandra, timeBucket: 'HOUR' }, 'has no effect without timeProperty'],
    [Cassandra, { ...cassandra, timeProperty: 'at', timeBucket: 'week' }, 'timeBucket must be one of'],
    [Cassandra, { ...cassandra, timeProperty: 'at', bucketColumn: 'at' }, 'must differ'],
    [Cassandra, { ...cassandra, username: 'a' }, 'password is required'],
    [Cassandra, { ...cassandra, replication: 'east:none' }, 'replication must be'],
    [Cassandra, { ...cassandra, tls: false, tlsCaFile: 'ca.pem' }, 'has no effect'],
  ] as [new (options) => object, object, string][]) {
    it(`are checked: ${Handler.name} ${JSON.stringify(options)}`, () => {
      expect(() => new Handler(options)).to.throw(message);
    });
  }

  it('give a location, and a handler that shows no password when it is printed', () => {
    const handlers = [
      new Mongo({ uri: 'mongodb://me:s3cret@127.0.0.1:1/archive' }),
      new Cassandra({ ...cassandra, username: 'me', password: 's3cret' }),
    ];
    expect(handlers.map(({ location }) => location)).to.deep.equal([
      'mongodb://127.0.0.1:1/archive',
      'cassandra://127.0.0.1:9042/archive',
    ]);
    expect(inspect(handlers, { depth: 10, showHidden: true })).not.to.include('s3cret');
  });

  it('can be given through configurers, which need no database to create and destroy a handler', async () => {
    for (const [configurer, location] of [
      [new SqliteArchiveOperationHandlerConfigurer().file('a.db'), /a\.db$/],
      [new MongoArchiveOperationHandlerConfigurer().uri(mongo.uri).db('other'), /\/other$/],
      [new CassandraArchiveOperationHandlerConfigurer().hosts('127.0.0.1').port(1).keyspace('k'), /:1\/k$/],
    ]) {
      const handler = await configurer.create();
      expect(handler.location).to.match(location);
      expect(await configurer.create()).to.equal(handler);
      expect(() => configurer.logger(console)).to.throw('after create()');
      await configurer.destroy();
    }
  });
});
