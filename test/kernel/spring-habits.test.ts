import { expect } from 'chai';
import { problemsOf, startFailure, startUnit, stopUnits } from '../support/unit.js';
import { BOX } from './support.js';

const FILES = {
  ...BOX,
  'types.ts': `
    export interface Store { find(): string; close?(): void }
    export interface Settings { host: string }
    export class Clock { now() { return 1; } close() {} }
    export class Lookalike { find = () => 'found'; }`,
  'loose.js': 'export class Loose {}',
  'service.ts': `
    import type { DisposableBean, FactoryBean, GigaSpace } from 'spaceunit';
    import { Clock, type Settings, type Store } from './types.js';
    export class Service {
      store!: Store; stores: Store[] = []; settings!: Settings; gigaSpace!: GigaSpace; limit = 0;
      constructor(readonly clock?: Clock) {}
    }
    export class Clocks implements FactoryBean<Clock>, DisposableBean {
      calls: string[] = []; shared = true;
      afterPropertiesSet() { this.calls.push('init'); }
      async getObject(): Promise<Clock> { this.calls.push('make'); return Object.assign(new Clock(), { calls: this.calls }); }
      isSingleton() { return this.shared; }
      destroy() { this.calls.push('destroy'); }
    }
    export class Bucket { destroyed = false; getObject() {} destroy() { this.destroyed = true; } }`,
};

const BEANS =
  '<bean id="clock" class="Clock"/><bean id="like" class="Lookalike"/><bean id="loose" class="Loose"/>' +
  '<os-core:embedded-space id="space"/><os-core:giga-space id="gigaSpace" space="space"/>\n';

describe('a reference from a class of the unit', () => {
  const wrong = {
    'p:store-ref="clock"': 'bean "clock" is a Clock, but a Store is needed here | Did you mean "like"?',
    'c:clock-ref="like"': 'bean "like" is a Lookalike, but a Clock is needed here',
    'p:settings-ref="clock"': 'bean "clock" is a Clock, but a Settings is needed here',
    'p:gigaSpace-ref="space"': 'is an EmbeddedSpace, but a GigaSpace is needed here | Did you mean "gigaSpace"?',
    'p:limit-ref="clock"': 'bean "clock" is a Clock, but a number is needed here',
  };
  for (const [attribute, message] of Object.entries(wrong)) {
    it(`is reported for ${attribute}`, async () => {
      const problems = await problemsOf(`${BEANS}<bean class="Service" ${attribute}/>`, FILES);
      expect(problems).to.have.length(1);
      expect(problems[0])
        .to.match(/^3: error/)
        .and.to.include(message);
    });
  }

  it('is reported for an inner bean in a list', async () => {
    const xml = '<bean class="Service"><property name="stores"><list><bean class="Clock"/></list></property></bean>';
    expect(await problemsOf(xml, FILES)).to.deep.equal(['2: error: this bean is a Clock, but a Store is needed here']);
  });

  it('passes for a class that only looks right, and for JavaScript that may have the fields', async () => {
    const service = '<bean class="Service" p:store-ref="like" p:settings-ref="loose" p:gigaSpace-ref="gigaSpace"/>';
    expect(await problemsOf(BEANS + service, FILES)).to.deep.equal([]);
  });
});

describe("Spring's conventions", () => {
  afterEach(stopUnits);

  it('puts what a FactoryBean makes in its place, and destroys the factory once', async () => {
    const unit = await startUnit(
      '<bean id="clock" class="Clocks" destroy-method="destroy"/><bean id="service" class="Service" autowire="constructor"/>',
      FILES,
    );
    const clock = unit.getBean('clock');
    expect(unit.getBean('service').clock).to.equal(clock);
    await unit.stop();
    expect(clock.calls).to.deep.equal(['init', 'make', 'destroy']);
  });

  it('does not share what a FactoryBean says is no singleton', async () => {
    const error = await startFailure('<bean class="Clocks" p:shared="false"/>', FILES);
    expect(error.message).to.include('needs scope="prototype"');
    const unit = await startUnit('<bean id="a" class="Clocks" p:shared="false" scope="prototype"/>', FILES);
    expect(await unit.getBeanAsync('a')).not.to.equal(await unit.getBeanAsync('a'));
  });

  it('calls destroy() of a DisposableBean, and leaves namesakes of the methods alone', async () => {
    const unit = await startUnit('<bean id="clock" class="Clocks"/><bean id="bucket" class="Bucket"/>', FILES);
    const [clock, bucket] = [unit.getBean('clock'), unit.getBean('bucket')];
    await unit.stop();
    expect([clock.calls.at(-1), bucket.destroyed]).to.deep.equal(['destroy', false]);
  });

  it('warns of a destroy() in JavaScript that nothing calls', async () => {
    const files = { 'own.js': 'export class Pool { destroy() {} } export class Sessions { destroy(id) {} }' };
    const xml = '<bean class="Pool"/><bean class="Pool" destroy-method="destroy"/><bean class="Sessions"/>';
    const problems = await problemsOf(xml, files);
    expect(problems).to.have.length(1);
    expect(problems[0]).to.include('Pool.destroy() is never called');
  });

  const values: [string, string, unknown?][] = [
    ['lang.String', '<constructor-arg value="5"/>', '5'],
    ['lang.Integer', '<constructor-arg value="5"/>', 5],
    ['lang.Object', '', {}],
    ['util.LinkedList', '', []],
    ['util.HashSet', '<constructor-arg><list><value>a</value></list></constructor-arg>', new Set(['a'])],
    ['util.HashMap', '<constructor-arg><map><entry key="a" value="b"/></map></constructor-arg>', new Map([['a', 'b']])],
    ['util.HashMap', '<constructor-arg type="int" value="16"/>'],
  ];
  for (const [name, content, expected] of values) {
    it(`${expected ? 'makes' : 'refuses'} java.${name} ${content}`, async () => {
      const xml = `<bean id="a" class="java.${name}">${content}</bean>`;
      if (expected) expect((await startUnit(xml)).getBean('a')).to.deep.equal(expected);
      else expect((await problemsOf(xml)).join()).to.include('needs a <map> or <props>');
    });
  }

  it('converts text for types spelt as in Java, and knows its constants', async () => {
    const unit = await startUnit(
      `<util:constant id="most" static-field="java.lang.Long.MAX_VALUE"/>
       <bean id="a" class="A" p:on="false" p:count="2" p:ports="1,2" p:lease-ref="most"/>`,
      { 'a.ts': 'export class A { on?: Boolean; count?: Number; ports?: Readonly<number[]>; lease = 0; }' },
    );
    expect({ ...unit.getBean('a') }).to.deep.equal({ on: false, count: 2, ports: [1, 2], lease: Infinity });
  });

  it('fills a Map with the beans of its type, or else with a map bean, and informs a ClusterInfoAware', async () => {
    const unit = await startUnit(
      '<context:annotation-config/><util:map id="map"/><bean id="x" class="Box"/><bean id="a" class="A"/>',
      {
        ...BOX,
        'a.ts': `import { Autowired, ClusterInfoAware } from 'spaceunit';
          import { Box } from './box.js';
          export class A implements ClusterInfoAware {
            @Autowired boxes!: Map<string, Box>;
            @Autowired limits!: Map<string, number>;
            setClusterInfo(info) { this.instance = info.instanceId; }
          }`,
      },
    );
    const { boxes, limits, instance } = unit.getBean('a');
    expect([...boxes.keys(), instance]).to.deep.equal(['x', 1]);
    expect(boxes.get('x')).to.equal(unit.getBean('x'));
    expect(limits).to.equal(unit.getBean('map'));
  });

  it('says which element replaces a factory of Spring', async () => {
    const [problem] = await problemsOf('<bean class="org.springframework.beans.factory.config.ListFactoryBean"/>');
    expect(problem).to.include('Write <util:list> instead.');
  });

  it('takes a post-processor for annotations as annotation-config', async () => {
    const unit = await startUnit(
      '<bean class="org.springframework.context.annotation.CommonAnnotationBeanPostProcessor"/><bean id="a" class="A"/>',
      {
        'a.ts': `import { PostConstruct } from 'spaceunit'; export class A { @PostConstruct go() { this.went = 1; } }`,
      },
    );
    expect(unit.getBean('a').went).to.equal(1);
  });

  it('takes the argument of an EmbeddedSpaceFactoryBean as the name', async () => {
    const unit = await startUnit(
      '<bean id="a" class="org.openspaces.core.space.EmbeddedSpaceFactoryBean" c:_0="mine"/>',
    );
    expect(unit.getBean('a').name).to.equal('mine');
  });

  it('warns of traps on elements that also have errors', async () => {
    const problems =
      await problemsOf(`<os-archive:cassandra-archive-handler hosts="\${unset}" port="9160" keyspace="k"/>
      <os-core:giga-space space="none" tx-timeout="5000" default-take-timeout="x"/>`);
    expect(problems.filter((problem) => problem.includes('warning')).join()).to.match(/9160 is the port.*in seconds/);
  });
});
