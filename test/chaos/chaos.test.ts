import { expect } from 'chai';
import { MongoClient } from 'mongodb';
import { serverOrSkip } from '../support/servers/index.js';
import { audit } from './audit.js';
import { isPoison, propertiesOf, STREAMS } from './entries.js';
import { Rig } from './rig.js';
import { runChaos } from './run.js';

const NOTHING = { missing: [], stale: [], altered: [], outOfOrder: [], wronglyParked: [] };

describe('a unit whose databases and own process are killed and frozen under load', function () {
  this.timeout(900_000);
  let rig, ledgers, leftovers, faults;

  before(async function () {
    rig = await serverOrSkip(this, () => Rig.start());
    ({ ledgers, leftovers, faults } = await runChaos(rig, { seed: 1, entries: 20_000, faults: 10 }));
  });
  after(() => rig?.stop());

  it('archives the newest acknowledged version of every entry, with groups in order', async () => {
    const { rows, findings } = await audit(rig, ledgers, leftovers);
    expect(findings).to.deep.equal(NOTHING);
    expect(rows).to.be.above(19_900);
    expect(faults).to.include.members([
      'kill unit',
      'kill MongoDB',
      'kill Cassandra',
      'kill S3',
      'kill PostgreSQL',
      'freeze unit',
    ]);
  });

  it('keeps nothing in the space but the poison, which is parked', () => {
    for (const { type } of STREAMS) {
      const poison = [...ledgers[type].acknowledged.keys()].filter(isPoison);
      expect(leftovers[type].waiting).to.equal(0);
      expect(leftovers[type].parked).to.include.members(poison);
      expect(leftovers[type].parked.filter((id) => !isPoison(id))).to.deep.equal([]);
    }
    expect(STREAMS.flatMap(({ type }) => leftovers[type].parked)).not.to.deep.equal([]);
  });

  // Last, as it spoils the archives.
  it('is judged by an audit that finds each kind of damage', async () => {
    const rewritten = (type) =>
      [...ledgers[type].acknowledged].filter(([, revision]) => revision > 1).map(([id]) => id);
    const [tweets, readings, steps] = ['Tweet', 'Reading', 'Step'].map(rewritten);

    const mongo = new MongoClient(rig.processes.MongoDB.uri);
    const cassandra = rig.processes.Cassandra.connect();
    try {
      const [tweet, step] = ['Tweet', 'Step'].map((type) => mongo.db('chaos').collection(type));
      await tweet.deleteOne({ _id: tweets[0] });
      await tweet.replaceOne({ _id: tweets[1] }, propertiesOf(tweets[1], 1));
      await step.insertOne(await step.findOneAndDelete({ _id: steps[0] }));

      const { Text, Odd } = propertiesOf(readings[1], 1);
      const table = 'chaos."Reading"';
      await cassandra.execute(`DELETE FROM ${table} WHERE "Id" = ${readings[0]}`);
      await cassandra.execute(
        `UPDATE ${table} SET "Revision" = 1, "Text" = '${Text}', "Odd" = '${Odd}' WHERE "Id" = ${readings[1]}`,
      );
      await cassandra.execute(`UPDATE ${table} SET "Odd" = 'of another revision' WHERE "Id" = ${readings[2]}`);
    } finally {
      await Promise.all([mongo.close(), cassandra.shutdown()]);
    }
    const Step = { parked: [...leftovers.Step.parked, steps[1]] };

    expect((await audit(rig, ledgers, { ...leftovers, Step })).findings).to.deep.equal({
      missing: [`Tweet ${tweets[0]}`, `Reading ${readings[0]}`],
      stale: [`Tweet ${tweets[1]}`, `Reading ${readings[1]}`],
      altered: [`Reading ${readings[2]}`],
      outOfOrder: [`Step ${steps[0]}`],
      wronglyParked: [`Step ${steps[1]}`],
    });
  });
});
