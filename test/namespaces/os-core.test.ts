import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { OptimisticLockError, ProcessingUnit, SpaceFullError, UniqueConstraintError } from 'spaceunit';
import { problemsOf, recordingLogger, startUnit, stopUnits, writeUnit } from '../support/unit.ts';
import { classes, CORE, failureOf, SCAN, tweet } from './support.ts';

const GIGA_SPACE = '<os-core:giga-space id="gigaSpace" space="space"/>';

describe('os-core', () => {
  afterEach(stopUnits);

  describe('spaces', () => {
    const bean = (name, property) =>
      `<bean id="space" class="org.openspaces.core.space.${name}FactoryBean"><property ${property}/></bean>`;
    for (const [xml, name] of [
      ['<os-core:embedded-space id="space"/>', 'space'],
      ['<os-core:embedded-space id="space" space-name="one"/>', 'one'],
      ['<os-core:embedded-space id="space" name="two"/>', 'two'],
      ['<os-core:space id="space" url="/./three?total_members=1,0&amp;id=1"/>', 'three'],
      [bean('EmbeddedSpace', 'name="name" value="four"'), 'four'],
      [bean('UrlSpace', 'name="url" value="/./five"'), 'five'],
    ]) {
      it(`names a space "${name}"`, async () => {
        const unit = await startUnit(xml + GIGA_SPACE);
        expect(unit.getBean('gigaSpace').space.name).to.equal(name);
        expect(unit.log).to.eql([]);
      });
    }

    it('refuses two spaces of one name', async () => {
      const [problem, ...others] = await problemsOf('<os-core:embedded-space id="a"/>\n<os-core:space url="/./a"/>');
      expect(problem).to.match(/^3: error: url gives a second space the name "a": the first is at .*pu.xml:2$/);
      expect(others).to.eql([]);
    });

    it('refuses a URL of no space once, though other beans refer to it', async () => {
      expect(await problemsOf(`<os-core:space id="space" url="rmi://host/far"/>${GIGA_SPACE}`)).to.eql([
        '2: error: url is not the URL of a space | Write /./name for a space of this unit, or jini://*/*/name for one on the grid.',
      ]);
    });

    it('judges URL parameters and engine properties one by one', async () => {
      const problems = await problemsOf(`<os-core:space url="/./a?groups=g&amp;useLocalCache=true"><os-core:properties>
        <props><prop key="space-config.engine.cache_policy">1</prop>
        <prop key="space-config.lease_manager.expiration_time_interval">500</prop>
        <prop key="space-config.filters.x">x</prop></props></os-core:properties></os-core:space>`);
      expect(problems.map((problem) => problem.replace(/ (has no effect|is not supported).*/, ''))).to.eql([
        '2: warning: the URL parameter groups',
        '2: error: the URL parameter useLocalCache',
        '4: warning: the property space-config.lease_manager.expiration_time_interval',
        '5: error: the property space-config.filters.x',
      ]);
    });

    it('applies capacity, versioning and the defaults of a GigaSpace', async () => {
      const unit = await startUnit(`<os-core:embedded-space id="space" capacity="1" versioned="true"/>
        <os-core:giga-space id="gigaSpace" space="space" default-write-timeout="0" default-write-lease="3600000"/>`);
      const gigaSpace = unit.getBean('gigaSpace');
      expect((await gigaSpace.write(tweet(1))).expiresAt).to.be.above(Date.now());
      expect(await failureOf(gigaSpace.write(tweet(2)))).to.be.instanceOf(SpaceFullError);
      const stale = await gigaSpace.read('Tweet');
      await gigaSpace.write(await gigaSpace.read('Tweet'));
      expect(await failureOf(gigaSpace.write(stale))).to.be.instanceOf(OptimisticLockError);
    });

    it('reads with the default isolation', async () => {
      const unit = await startUnit(
        `${CORE}<os-core:giga-space id="dirty" space="space" default-isolation="READ_UNCOMMITTED"/>`,
      );
      const transaction = unit.getBean('tx').begin();
      await transaction.run(() => unit.getBean('gigaSpace').write(tweet(1)));
      expect(await unit.getBean('dirty').readMultiple('Tweet')).to.have.length(1);
      expect(await unit.getBean('gigaSpace').readMultiple('Tweet')).to.eql([]);
      await transaction.rollback();
    });

    it("gives spaces the unit's logger and data directory", async () => {
      const unit = await startUnit(CORE);
      await unit.getBean('gigaSpace').write(tweet(1));
      await unit.stop();
      expect(unit.log[0].message).to.include('is dropping 1 entry');

      const root = writeUnit(CORE);
      const options = { dataDir: join(root, 'data'), logger: recordingLogger() };
      for (const id of [1, 2]) {
        const durable = await ProcessingUnit.start(root, options);
        await durable.getBean('gigaSpace').write(tweet(id));
        expect(await durable.getBean('gigaSpace').count('Tweet')).to.equal(id);
        await durable.stop();
      }
      expect(readdirSync(options.dataDir)).not.to.eql([]);
    });
  });

  describe('space-type', () => {
    const type = `<os-core:space-type id="type" type-name="Tweet" fifo-support="OPERATION">
      <os-core:id property="key" auto-generate="true"/><os-core:basic-index path="slug" unique="true"/>
      </os-core:space-type>`;
    for (const [place, xml] of Object.entries({
      'a space': `<os-core:embedded-space id="space">${type}</os-core:embedded-space>${GIGA_SPACE}`,
      'a giga-space': `<os-core:embedded-space id="space"/>
        <os-core:giga-space id="gigaSpace" space="space">${type}</os-core:giga-space>`,
      'a plain bean': `${type}${GIGA_SPACE}<bean id="space" class="org.openspaces.core.space.EmbeddedSpaceFactoryBean">
        <property name="spaceTypes"><list><ref bean="type"/></list></property></bean>`,
    })) {
      it(`declares a type in ${place}`, async () => {
        const gigaSpace = (await startUnit(xml)).getBean('gigaSpace');
        const { id } = await gigaSpace.write(tweet(1, { slug: 'a' }));
        expect((await gigaSpace.read('Tweet', { fifo: true })).getProperty('key')).to.equal(id);
        expect(await failureOf(gigaSpace.write(tweet(2, { slug: 'a' })))).to.be.instanceOf(UniqueConstraintError);
      });
    }

    it('reports a bad index at its line, and a type that no space has', async () => {
      const problems = await problemsOf(`<os-core:space-type type-name="Tweet">
        <os-core:basic-index path="tags[*]" unique="true"/></os-core:space-type>`);
      expect(problems[0]).to.include('2: error: <os-core:space-type> belongs to no space');
      expect(problems[1]).to.include('3: error: <os-core:basic-index>: paths can have [*] only');
    });
  });

  describe('decorators', () => {
    const files = classes(`@Component export class Member {
      @GigaSpaceContext gigaSpace;
      @GigaSpaceContext({ name: 'other' }) named;
      @ClusterInfoContext cluster;
      calls = [];
      @PostConstruct init() { this.calls.push('init'); }
      @PostPrimary async primary() { await this.gigaSpace.count('Tweet'); this.calls.push('primary'); }
      @PostBackup backup() { this.calls.push('backup'); }
    }`);
    const xml = `${CORE}${SCAN}<os-core:giga-space id="other" space="space"/>`;

    it('injects a GigaSpace and the ClusterInfo, and says that the unit is primary', async () => {
      const unit = await startUnit(`${xml}<os-core:giga-space-context/><os-core:annotation-support/>`, files);
      const member = unit.getBean('member');
      expect(member.gigaSpace).to.equal(unit.getBean('gigaSpace'));
      expect(member.named).to.equal(unit.getBean('other'));
      expect(member.cluster).to.include({ instanceId: 1, numberOfBackups: 0 });
      expect(member.calls).to.eql(['init', 'primary']);
    });

    it('warns of those that are not switched on', async () => {
      expect(await problemsOf(xml, files)).to.eql([
        '2: warning: Member uses @GigaSpaceContext, which has no effect in this unit | Add <os-core:giga-space-context/>.',
        '2: warning: Member uses @PostPrimary, which has no effect in this unit | Add <os-core:annotation-support/>.',
        '2: warning: Member uses @PostBackup, which has no effect in this unit | Add <os-core:annotation-support/>.',
      ]);
    });
  });
});
