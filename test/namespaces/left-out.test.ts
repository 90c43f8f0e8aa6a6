import { expect } from 'chai';
import { SpaceDocument } from 'spaceunit';
import { problemsOf, startUnit, stopUnits } from '../support/unit.ts';

const inSpace = (child) => `<os-core:embedded-space id="space">${child}</os-core:embedded-space>`;

describe('what stays out', () => {
  afterEach(stopUnits);

  for (const [name, instead] of [
    ['org.springframework.orm.hibernate5.LocalSessionFactoryBean', 'Hibernate and JPA stay out'],
    ['org.openspaces.persistency.hibernate.DefaultHibernateSpaceDataSourceFactoryBean', '<os-core:sql-data-source>'],
    ['org.springframework.transaction.jta.JtaTransactionManager', '<os-core:distributed-tx-manager>'],
    ['org.apache.commons.dbcp2.BasicDataSource', 'keeps its own pool'],
    ['org.eclipse.jetty.webapp.WebAppContext', 'ProcessingUnit.start()'],
    ['org.openspaces.jms.GigaSpaceConnectionFactory', '<os-events:source-container>'],
    ['org.springframework.aop.framework.ProxyFactoryBean', 'post-processor'],
    ['org.openspaces.core.space.cache.LocalViewSpaceFactoryBean', 'SQLQuery'],
    ['org.springframework.mail.SimpleMailMessage', 'Write a class of your own'],
    ['org.openspaces.core.GigaSpaceFactoryBeen', 'Did you mean "GigaSpaceFactoryBean"?'],
  ]) {
    it(`refuses ${name} once, with what to use`, async () => {
      const [problem, ...others] = await problemsOf(`<bean name="a" class="${name}">
        <property name="inner"><bean class="org.hibernate.Cache"/></property></bean><alias name="a" alias="b"/>`);
      expect(problem).to.include(`2: error: ${name} is not supported | `).and.include(instead);
      expect(others).to.eql([]);
    });
  }

  for (const [xml, instead] of [
    ['<g:sink xmlns:g="http://www.openspaces.org/schema/core/gateway"/>', 'no WAN gateways'],
    ['<m:annotation-driven xmlns:m="http://www.springframework.org/schema/mvc"/>', 'Web applications stay out'],
    ['<j:listener-container xmlns:j="http://www.springframework.org/schema/jms"/>', 'JMS'],
    ['<x:thing xmlns:x="urn:elsewhere"/>', 'a parser of your own'],
    ['<tx:jta-transaction-manager/>', 'JTA stays out'],
    [`${inSpace('')}<os-core:map id="map" space="space"/>`, 'readById()'],
    [inSpace('<os-core:lru-cache-policy size="10"/>'), '<os-archive:date-rollover>'],
    [inSpace('<os-core:space-filter><os-core:filter ref="space"/></os-core:space-filter>'), 'no space filters'],
  ]) {
    it(`answers ${xml} with "${instead}"`, async () => {
      const [problem, ...others] = await problemsOf(xml);
      expect(problem)
        .to.match(/^2: error: <[\w:-]+> is .*not supported \| /)
        .and.include(instead);
      expect(others).to.eql([]);
    });
  }

  it("takes the unit's own class of such a name, and shows the faults of its module", async () => {
    const xml = '<bean id="pool" class="com.zaxxer.hikari.Pool"/>';
    const unit = await startUnit(xml, { 'com/zaxxer/hikari/Pool.ts': 'export class Pool { size = 3; }' });
    expect(unit.getBean('pool').size).to.equal(3);
    const [problem] = await problemsOf(xml, { 'com/zaxxer/hikari/Pool.ts': 'export class Pool {' });
    expect(problem).to.include('cannot be loaded');
  });

  it('does not mistake a package that only starts alike', async () => {
    expect((await problemsOf('<bean class="javanese.Feeder"/>'))[0]).to.include('"javanese.Feeder" was not found');
  });

  it('lets the space stand in for a local cache, and says so', async () => {
    const unit = await startUnit(`<os-core:embedded-space id="space"/><os-core:local-cache id="cache" space="space"/>
      <os-core:giga-space id="direct" space="space"/><os-core:giga-space id="cached" space="cache"/>`);
    await unit.getBean('direct').write(new SpaceDocument('Price', { id: 1 }));
    expect(await unit.getBean('cached').count('Price')).to.equal(1);
    expect(unit.log.map(({ message }) => message).join()).to.include('<os-core:local-cache> has no effect');
  });

  it('keeps the timeout of a manager that renews, and says so', async () => {
    const unit = await startUnit(`<os-core:distributed-tx-manager id="tx" default-timeout="7">
      <os-core:renew duration="1000"/></os-core:distributed-tx-manager>`);
    expect(unit.getBean('tx').defaultTimeout).to.equal(7);
    expect(unit.log.map(({ message }) => message).join()).to.include('<os-core:renew> has no effect');
  });
});
