import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { Client } from 'cassandra-driver';
import { expect } from 'chai';
import { MongoClient } from 'mongodb';
import { uniqueName } from '../archive/handlers/support.ts';
import { expectStatus, killChildren, spaceunit } from '../cli/launch.ts';
import { FEED_STDIN, spaceXml } from '../cli/units.ts';
import { range, sorted } from '../events/rig.ts';
import { serverOrSkip, sharedCassandra, sharedMongo, sharedValkey } from '../support/servers/index.ts';
import { writeUnit } from '../support/unit.ts';
import { linesOf } from './launching.ts';

/** Each of the four partitions needs the table, a shared column and one of its own, all at the same moment. */
const TWEETS = range(400).map((Id) => ({ Id, Text: 'shared', [`Own${Id % 4}`]: 'own' }));

describe('partitions that create one table from several processes', function () {
  this.timeout(240_000);
  afterEach(killChildren);

  async function archiveWith(hook, handler) {
    const { url } = await serverOrSkip(hook, sharedValkey);
    const name = uniqueName('parallel');
    const root = writeUnit(`${spaceXml(name)}${handler}
      <os-archive:archive-container giga-space="${name}Access" archive-handler="handler">
        <os-core:sql-query class-name="Tweet" where=""/>
      </os-archive:archive-container>`);
    const args = [...FEED_STDIN, '--grid', url, '--partitions', '4'];
    expectStatus(await spaceunit(root, args, { input: linesOf(TWEETS) }), 0);
    return root;
  }

  function expectAll(rows) {
    const whole = rows.filter((row) => row.Text === 'shared' && row[`Own${Number(String(row.Id)) % 4}`] === 'own');
    expect(sorted(whole.map(({ Id }) => Number(String(Id))))).to.eql(range(400));
  }

  it('lose nothing in SQLite', async function () {
    const root = await archiveWith(this, '<os-archive:sqlite-archive-handler id="handler" file="archive.db"/>');
    const db = new DatabaseSync(join(root, 'archive.db'));
    expectAll(db.prepare('SELECT * FROM Tweet').all());
    db.close();
  });

  it('lose nothing in MongoDB', async function () {
    const { uri } = await serverOrSkip(this, sharedMongo);
    const db = uniqueName('parallel');
    await archiveWith(this, `<os-archive:mongo-archive-handler id="handler" uri="${uri}" db="${db}"/>`);
    const client = new MongoClient(uri);
    const rows = await client
      .db(db)
      .collection('Tweet')
      .find()
      .toArray()
      .finally(() => client.close());
    expectAll(rows.map((row) => ({ ...row, Id: row._id })));
  });

  it('lose nothing in Cassandra, and would give the table the same id on any node', async function () {
    const { host, port, clientOptions } = await serverOrSkip(this, sharedCassandra);
    const keyspace = uniqueName('parallel');
    const handler = `<os-archive:cassandra-archive-handler id="handler" hosts="${host}" port="${port}" keyspace="${keyspace}" replication="1"/>`;
    const client = new Client(clientOptions);
    const idOfTable = async () =>
      String(
        (await client.execute(`SELECT id FROM system_schema.tables WHERE keyspace_name = '${keyspace}'`)).rows[0].id,
      );
    try {
      await archiveWith(this, handler);
      const first = await idOfTable();
      await client.execute(`DROP KEYSPACE ${keyspace}`);
      await archiveWith(this, handler);
      expect(await idOfTable()).to.equal(first);
      expectAll((await client.execute(`SELECT * FROM ${keyspace}."Tweet"`)).rows);
    } finally {
      await client.shutdown();
    }
  });
});
