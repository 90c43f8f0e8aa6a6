import { join } from 'node:path';
import { expect } from 'chai';
import { MongoClient } from 'mongodb';
import { ArchivePollingContainer, ProcessingUnit, SpaceDocument } from 'spaceunit';
import { serverOrSkip, sharedMongo } from '../support/servers/index.ts';
import { recordingLogger, startFailure, startUnit, stopUnits, writeUnit } from '../support/unit.ts';
import { ALL_TWEETS, archiver, classes, CORE, feed, HANDLER, SCAN, tweet } from './support.ts';

const SUPPORT = `${SCAN}<os-archive:annotation-support/>`;

const FILES = classes(`const done = () => new SQLQuery('Tweet', 'done = ?', true);
  export class Modern { getDynamicEventTemplate() { return done(); } }
  export class Classic { getDynamicTemplate() { return done(); } }
  export class Fixed { @EventTemplate template() { return done(); } }
  export class Rejecting {
    supportsBatchArchiving() { return true; }
    archive() { throw new EntryRejectedError('bad'); }
  }`);

const template = (bean) => `<os-core:template>${bean}</os-core:template>`;

function plainBean(property) {
  return `<bean class="org.openspaces.archive.ArchivePollingContainer" p:gigaSpace-ref="gigaSpace"
    p:archiveHandler-ref="handler">${property}</bean>`;
}

describe('os-archive', () => {
  afterEach(stopUnits);

  const providers = '<bean id="modern" class="Modern"/><bean id="classic" class="Classic"/>';
  const query = `<bean class="com.j_spaces.core.client.SQLQuery"><constructor-arg index="0" value="Tweet"/>
    <constructor-arg index="1" value="done = ?"/>
    <constructor-arg index="2"><value type="boolean">true</value></constructor-arg></bean>`;
  const document = `<bean class="com.gigaspaces.document.SpaceDocument" p:typeName="Tweet"><property name="properties">
    <map><entry key="done" value="true" value-type="java.lang.Boolean"/></map></property></bean>`;
  for (const [form, xml] of Object.entries({
    'an sql-query': archiver('<os-core:sql-query class-name="Tweet" where="done = true"/>'),
    'an sql-query typed by its template': archiver(
      `<os-core:sql-query where="done = true">${template(document)}</os-core:sql-query>`,
    ),
    'a dynamic provider under template': archiver('<os-core:template ref="modern"/>'),
    'a dynamic provider under dynamic-template': archiver('<os-archive:dynamic-template ref="classic"/>'),
    'a static provider': archiver(template('<bean class="Fixed"/>')),
    'a SpaceDocument bean': archiver(template(document)),
    'an SQLQuery bean in a plain bean': plainBean(`<property name="template">${query}</property>`),
    'a provider in a plain bean': plainBean('<property name="dynamicTemplate" ref="modern"/>'),
  })) {
    it(`archives what ${form} selects`, async () => {
      const unit = await startUnit(CORE + HANDLER + providers + xml, FILES);
      await feed(unit, tweet(1, { done: false }), tweet(2, { done: true }));
      expect(unit.getBean('handler').batches).to.eql([[2]]);
      expect(await unit.getBean('gigaSpace').count('Tweet')).to.equal(1);
      expect(unit.log).to.eql([]);
    });
  }

  it("reads <constructor>, as GigaSpaces' manual prints it, with a warning", async () => {
    const printed = `<bean class="com.j_spaces.core.client.SQLQuery">
      <constructor index="0" value="Tweet"/><constructor index="0" value="done = true"/>
    </bean>`;
    const unit = await startUnit(CORE + HANDLER + archiver(template(printed)), FILES);
    await feed(unit, tweet(1, { done: false }), tweet(2, { done: true }));
    expect(unit.getBean('handler').batches).to.eql([[2]]);
    expect(unit.log[0].message).to.include('<constructor> is read as <constructor-arg>');
  });

  for (const attribute of ['class', 'class-name']) {
    it(`finds a class, and what it declares, through ${attribute}`, async () => {
      const xml = archiver(
        `<os-core:sql-query ${attribute}="com.shop.Order" where="id > 1"/>`,
        'useFifoGrouping="true"',
      );
      const unit = await startUnit(CORE + HANDLER + xml, {
        ...FILES,
        'com/shop/Order.ts': `import { SpaceFifoGroupingProperty } from 'spaceunit';
          export class Order { @SpaceFifoGroupingProperty customer; }`,
      });
      await feed(unit, ...[1, 2].map((id) => new SpaceDocument('Order', { id, customer: 'a' })));
      expect(unit.getBean('handler').batches).to.eql([[2]]);
    });
  }

  describe('@Archive', () => {
    const archiving = (options, result = "'Tweet'") =>
      classes(
        `@Archive(${options}) @TransactionalEvent export class Old { @EventTemplate all() { return ${result}; } }`,
      );

    it('uses the only GigaSpace and handler', async () => {
      const unit = await startUnit(CORE + HANDLER + SUPPORT, archiving('{ batchSize: 2 }'));
      await feed(unit, tweet(1), tweet(2), tweet(3));
      expect(unit.getBean('handler').batches.map(({ length }) => length)).to.eql([2, 1]);
      expect(unit.getBean('old.archive').stats().archived).to.equal(3);
    });

    it('uses the handler that it names, and asks for a name among several', async () => {
      const xml = `${CORE}${HANDLER}${SUPPORT}<bean id="second" class="Recorder"/>`;
      const unit = await startUnit(xml, archiving("{ archiveHandler: 'second' }"));
      await feed(unit, tweet(1));
      expect(unit.getBean('second').batches).to.eql([[1]]);
      expect((await startFailure(xml, archiving(''))).message).to.include('there are several: "handler", "second"');
    });

    it('does not start if its template method returns nothing usable', async () => {
      for (const result of ['undefined', '42']) {
        const { message } = await startFailure(CORE + HANDLER + SUPPORT, archiving('', result));
        expect(message).to.match(/code.ts:2:\d+: error: .*The template of old cannot be used/);
      }
    });
  });

  it('starts after every bean is initialised, and stops before its handler and space are destroyed', async () => {
    const files = classes(`const steps = [];
      export class Slow {
        steps = steps;
        @GigaSpaceContext gigaSpace;
        supportsBatchArchiving() { return true; }
        @PostConstruct init() { return this.gigaSpace.write(new SpaceDocument('Tweet', { id: 1 })); }
        called = new Promise((resolve) => (this.onCall = resolve));
        async archive() {
          steps.push('archiving');
          this.onCall();
          await new Promise((resolve) => setTimeout(resolve, 50));
          steps.push('archived');
        }
        @PreDestroy async close() { steps.push('left: ' + (await this.gigaSpace.count('Tweet'))); }
      }
      export class Last {
        @PostConstruct async init() { await new Promise((resolve) => setTimeout(resolve, 50)); steps.push('last'); }
      }`);
    const beans = '<bean id="slow" class="Slow"/><bean class="Last"/>';
    const unit = await startUnit(
      `${CORE}<context:annotation-config/><os-core:giga-space-context/>${archiver()}${beans}`,
      files,
    );
    const slow = unit.getBean('slow');
    await slow.called;
    await unit.stop();
    expect(slow.steps).to.eql(['last', 'archiving', 'archived', 'left: 0']);
  });

  it('waits for start() when auto-start is off', async () => {
    const unit = await startUnit(CORE + HANDLER + archiver(ALL_TWEETS, 'id="c" auto-start="false"'), FILES);
    await feed(unit, tweet(1));
    expect(unit.getBean('handler').batches).to.eql([]);
    await unit.getBean('c').start();
    await unit.idle();
    expect(unit.getBean('handler').batches).to.eql([[1]]);
  });

  it("limits a batch by the giga-space's tx-timeout", async () => {
    const files = classes(`export class Hanging {
      aborted = new Promise((resolve) => (this.onAbort = resolve));
      supportsBatchArchiving() { return true; }
      archive(entries, { signal }) {
        return new Promise((resolve) => signal.addEventListener('abort', () => resolve(this.onAbort(signal.reason))));
      }
    }`);
    const core = CORE.replace('tx-manager="tx"', 'tx-timeout="1"');
    const unit = await startUnit(`${core}<bean id="hanging" class="Hanging"/>${archiver()}`, files);
    await unit.getBean('gigaSpace').write(tweet(1));
    expect((await unit.getBean('hanging').aborted).name).to.equal('TransactionTimeoutError');
  });

  it('finds its parked entries again after a restart, though it has no id', async () => {
    const root = writeUnit(`${CORE}<bean class="Rejecting"/>${archiver(ALL_TWEETS, 'max-attempts="1"')}`, FILES);
    const options = { dataDir: join(root, 'data'), logger: recordingLogger() };
    const first = await ProcessingUnit.start(root, options);
    await feed(first, tweet(7));
    await first.stop();
    const second = await ProcessingUnit.start(root, options);
    const parked = await second.getBean(ArchivePollingContainer).parked();
    await second.stop();
    expect(parked.map(({ id }) => id)).to.eql([7]);
    expect(options.logger.lines.some(({ fields }) => fields.container === 'archive-container')).to.equal(true);
  });

  it("starts a relative file name at the unit's root", async () => {
    const unit = await startUnit('<os-archive:sqlite-archive-handler id="handler" file="out/a.db"/>');
    expect(unit.getBean('handler').location).to.equal(join(unit.root, 'out', 'a.db'));
  });

  describe('with MongoDB', () => {
    let server;
    before(async function () {
      server = await serverOrSkip(this, sharedMongo);
    });

    it('archives through a com.mongodb.MongoClient bean', async () => {
      const { hostname, port } = new URL(server.uri);
      const unit = await startUnit(`${CORE}${archiver()}
        <os-archive:mongo-archive-handler giga-space="gigaSpace" config-ref="client" db="by_client"/>
        <bean id="client" class="com.mongodb.MongoClient" p:writeConcern="JOURNALED">
          <constructor-arg value="${hostname}"/><constructor-arg value="${port}" type="int"/></bean>`);
      await feed(unit, tweet(1));
      const client = unit.getBean(MongoClient);
      expect(client.writeConcern).to.include({ w: 1, journal: true });
      expect(await client.db('by_client').collection('Tweet').distinct('_id')).to.eql([1]);
    });
  });
});
