import { expect } from 'chai';
import { ArchivePollingContainer, SetupError, SpaceDocument, SQLQuery } from 'spaceunit';
import { classes, CORE, SCAN } from '../namespaces/support.ts';
import { serverOrSkip, startValkey } from '../support/servers/index.ts';
import { closeSpaces, expectRejection, item, openSpace } from '../support/spaces.ts';
import { problemsOf, startFailure, stopUnits } from '../support/unit.ts';

const BOTH = /"east" and "west"|"west" and "east"/;

const CONDITIONS = [
  ['', '', 'overlap'],
  ["region = 'east'", '', 'overlap'],
  ["region = 'east'", 'total > 5', 'overlap'],
  ['n <= 5', 'n >= 5', 'overlap'],
  ['n < 5', 'n < 3', 'overlap'],
  ['n IN (1, 2)', 'n IN (2, 3)', 'overlap'],
  ['n = 1 OR m = 1', 'n = 2', 'overlap'],
  ["tags[*] = 'a'", "tags[*] = 'b'", 'overlap'],
  ["at = '2021-01-01T00:00:00Z'", 'at = 1609459200000', 'overlap'],
  ["region = 'east'", "region = 'west'", 'apart'],
  ["region = 'east'", "region <> 'east'", 'apart'],
  ['n < 5', 'n >= 5', 'apart'],
  ['n BETWEEN 1 AND 4', 'm = 1 AND n BETWEEN 5 AND 9', 'apart'],
  ['n IS NULL', 'n > 1', 'apart'],
  ['n IN (1, 2)', 'n NOT IN (1, 2, 3)', 'apart'],
  ["s LIKE '%a'", "s NOT LIKE '%a'", 'apart'],
  ['n = 1 AND m = 1', 'k = 1 AND (n <> 1 OR m <> 1)', 'apart'],
];

describe('Two archive containers of one space', () => {
  describe('in code', () => {
    let gigaSpace;
    let logger;
    const containers = [];
    const recorder = () => ({
      stored: [],
      supportsBatchArchiving: () => true,
      archive(entries) {
        this.stored.push(...entries);
      },
    });
    function create(name: string, options = {}) {
      const template = 'dynamicTemplate' in options ? undefined : 'Item';
      const all = { gigaSpace, name, logger, template, archiveHandler: recorder(), ...options };
      containers.push(new ArchivePollingContainer(all));
      return containers.at(-1);
    }
    beforeEach(async () => ({ gigaSpace, logger } = await openSpace()));
    afterEach(async () => {
      await Promise.all(containers.splice(0).map((container) => container.destroy()));
      await closeSpaces();
    });

    for (const [one, other, verdict] of CONDITIONS) {
      it(`${verdict === 'apart' ? 'may' : 'may not'} have "${one}" and "${other}"`, async () => {
        for (const wheres of [
          [one, other],
          [other, one],
        ]) {
          const pair = ['east', 'west'].map((name, at) => create(name, { template: new SQLQuery('Item', wheres[at]) }));
          if (verdict === 'apart') await Promise.all(pair.map((container) => container.start()));
          else await expectRejection(pair[0].start(), SetupError, BOTH);
          await Promise.all(pair.map((container) => container.destroy()));
        }
      });
    }

    it('are refused before the first has taken anything', async () => {
      await gigaSpace.write(item(1));
      const east = create('east');
      create('west', { dynamicTemplate: async () => new SpaceDocument('Item', { id: 1 }) });
      await expectRejection(east.start(), SetupError, BOTH);
      expect(await gigaSpace.count('Item')).to.equal(1);
    });

    it('are refused for a class and its subclass, and not for two subclasses', async () => {
      class Vehicle {}
      class Car extends Vehicle {}
      class Bus extends Vehicle {}
      await create('east', { template: Car }).start();
      await create('north', { template: Bus }).start();
      await expectRejection(create('west', { template: Vehicle }).start(), SetupError, /one Car .*"west" and "east"/);
    });

    it('may share a handler, or take turns', async () => {
      const archiveHandler = recorder();
      const pair = ['east', 'west'].map((name) => create(name, { archiveHandler }));
      const successor = create('north', { autoStart: false });
      for (const container of pair) await container.start();
      await expectRejection(successor.start(), SetupError);
      for (const container of pair) await container.stop();
      await successor.start();
      await expectRejection(pair[0].start(), SetupError);
    });

    it('hold the one whose dynamic template comes to overlap', async () => {
      let region = 'west';
      const east = create('east', { template: new SQLQuery('Item', "region = 'east'") });
      const west = create('west', { dynamicTemplate: () => new SQLQuery('Item', 'region = ?', region) });
      await Promise.all([east.start(), west.start()]);
      region = 'east';
      while (west.stats().state !== 'needs-setup') await new Promise((resolve) => setTimeout(resolve, 10));
      await gigaSpace.write(item(1, { region }));
      await east.idle();
      expect([east.stats().archived, west.stats().archived]).to.eql([1, 0]);
      expect(west.stats().lastError.message).to.match(BOTH);
    });
  });

  describe('in a unit', () => {
    const archiver = (name: string, where: string, { file = name, type = 'Item', attributes = '' } = {}) => `
      <os-archive:sqlite-archive-handler id="${name}Handler" file="${file}.db"/>
      <os-archive:archive-container id="${name}" giga-space="gigaSpace" archive-handler="${name}Handler" ${attributes}>
        <os-core:sql-query class-name="${type}" where="${where.replaceAll('<', '&lt;')}"/>
      </os-archive:archive-container>`;
    afterEach(stopUnits);

    it('are refused by validate and by the start, unless their conditions exclude each other', async () => {
      const xml = CORE + archiver('east', 'n <= 5') + archiver('west', 'n >= 5');
      expect((await problemsOf(xml)).join()).to.match(BOTH);
      expect((await startFailure(xml)).message).to.match(BOTH);
      expect(await problemsOf(CORE + archiver('east', 'n < 5') + archiver('west', 'n >= 5'))).to.eql([]);
    });

    const PROXY = '<os-core:space-proxy id="proxy" space-name="space"/><os-core:giga-space id="far" space="proxy"/>';

    it('are refused by validate if one goes through a proxy', async () => {
      const xml = CORE + PROXY + archiver('east', '') + archiver('west', '').replace('"gigaSpace"', '"far"');
      expect((await problemsOf(xml)).join()).to.match(BOTH);
    });

    it('are refused by a start on a grid if one goes through a proxy, and only a method tells its template', async function () {
      const server = await serverOrSkip(this, () => startValkey({ crashSafe: true }));
      const files = classes(`@Archive({ name: 'west', gigaSpace: 'far', archiveHandler: 'other' })
        export class West { @EventTemplate all() { return 'Item'; } }`);
      const xml = `${CORE}${PROXY}${SCAN}<os-archive:annotation-support/>${archiver('east', '')}
        <os-archive:sqlite-archive-handler id="other" file="other.db"/>`;
      const failure = await startFailure(xml, files, { grid: server.url, dataDir: undefined }).finally(() =>
        stopUnits().then(() => server.stop()),
      );
      expect(failure.message).to.match(BOTH);
    });

    it('are refused by validate for a class and its subclass', async () => {
      const files = classes('export class Vehicle {} export class Car extends Vehicle {}');
      const xml = CORE + archiver('east', '', { type: 'Vehicle' }) + archiver('west', '', { type: 'Car' });
      expect((await problemsOf(xml, files)).join()).to.match(BOTH);
    });

    it('pass with one archive, with two types, or if one does not start by itself', async () => {
      for (const options of [{ file: 'east' }, { type: 'Other' }, { attributes: 'auto-start="false"' }]) {
        expect(await problemsOf(CORE + archiver('east', '') + archiver('west', '', options))).to.eql([]);
      }
    });

    it('are left to the start where only a method tells the template', async () => {
      const files = classes(`@Archive({ name: 'west', archiveHandler: 'other' })
        export class West { @EventTemplate all() { globalThis.askedForTemplate = true; return 'Item'; } }`);
      const xml = `${CORE}${SCAN}<os-archive:annotation-support/>${archiver('east', '')}
        <os-archive:sqlite-archive-handler id="other" file="other.db"/>`;
      expect(await problemsOf(xml, files)).to.eql([]);
      expect(globalThis.askedForTemplate).to.equal(undefined);
      expect((await startFailure(xml, files)).message).to.match(BOTH);
      delete globalThis.askedForTemplate;
    });
  });

  it('has a misspelt option of @Archive reported', async () => {
    const files = classes("@Archive({ batchSise: 5 }) export class Old { @EventTemplate all() { return 'Item'; } }");
    const xml = `${CORE}${SCAN}<os-archive:annotation-support/><os-archive:sqlite-archive-handler file="a.db"/>`;
    expect((await problemsOf(xml, files)).join()).to.match(/batchSise.*batchSize/);
  });
});
