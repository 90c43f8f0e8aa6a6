import { expect } from 'chai';
import { ApplicationContext } from 'spaceunit';
import { problemsOf, startFailure, startUnit, stopUnits } from '../support/unit.ts';

describe('the callbacks of Spring and GigaSpaces', () => {
  afterEach(stopUnits);

  const methods = `calls = []; size = 0;
    setBeanName(name) { this.calls.push('name ' + name + ' ' + this.size); }
    setBeanFactory(factory) { this.calls.push('factory ' + factory.containsBean('a')); }
    setApplicationContext(context) { this.calls.push('context ' + context.containsBean('nothing')); }
    setBeanLevelProperties(all) { this.calls.push('properties ' + all.getContextProperties().region); }
    setMergedBeanLevelProperties(all) { this.calls.push('merged ' + all.tier); }
    setClusterInfo(info) { this.calls.push('instance ' + info.instanceId); }
    afterPropertiesSet() { this.calls.push('init'); }
    afterSingletonsInstantiated() { this.calls.push('all made'); }`;
  const maker = 'export class Maker { static make() { return [new Aware()][0]; } }';
  const forms = [
    { form: 'TypeScript', files: { 'aware.ts': `export class Aware implements BeanNameAware { ${methods} }` } },
    { form: 'JavaScript', files: { 'aware.js': `export class Aware { ${methods} }` } },
    {
      form: 'what a factory makes',
      attributes: 'class="Maker" factory-method="make"',
      files: { 'maker.js': `class Aware { ${methods} } ${maker}` },
    },
  ];
  for (const { form, attributes = 'class="Aware"', files } of forms) {
    it(`reach ${form}, between its properties and its init methods`, async () => {
      const all = { ...files, 'pu.properties': 'region=eu\ntier=free' };
      const unit = await startUnit(`<bean id="a" ${attributes} p:size="3"/>`, all, { properties: { tier: 'paid' } });
      expect(unit.getBean('a').calls.join()).to.equal(
        'name a 3,factory true,context false,properties eu,merged paid,instance 1,init,all made',
      );
    });
  }

  it('leave a setter to the property that names it', async () => {
    const unit = await startUnit('<bean id="a" class="Finder" p:bean-name="other"/>', {
      'finder.ts': 'export class Finder { names: string[] = []; setBeanName(name: string) { this.names.push(name); } }',
    });
    expect(unit.getBean('a').names).to.eql(['other']);
  });

  it('tell a FactoryBean the name of its product', async () => {
    const unit = await startUnit('<bean id="a" class="Names"/>', {
      'names.js':
        'export class Names { setBeanName(n) { this.n = n; } getObject() { return this.n; } getObjectType() {} }',
    });
    expect(unit.getBean('a')).to.equal('a');
  });

  it('tell a listener of the mode, with no switch', async () => {
    const unit = await startUnit('<os-core:embedded-space id="space"/><bean id="a" class="Listener"/>', {
      'listener.js': `export class Listener {
        seen = [];
        onAfterPrimary(event) { this.seen.push(event.getSpaceMode(), event.isPrimary(), event.isBackup()); }
        onAfterBackup() { this.seen.push('backup'); }
      }`,
    });
    expect(unit.getBean('a').seen).to.eql(['primary', true, false]);
  });

  it('close an AutoCloseable, and nothing else that has close()', async () => {
    const unit = await startUnit('<bean id="a" class="Pool"/><bean id="b" class="Door"/>', {
      'pool.ts': `export class Door { closed = false; close() { this.closed = true; } }
        export class Pool extends Door implements AutoCloseable {}`,
    });
    const beans = [unit.getBean('a'), unit.getBean('b')];
    await unit.stop();
    expect(beans.map(({ closed }) => closed)).to.eql([true, false]);
  });

  it('are named in a warning if nothing calls them', async () => {
    const problems = await problemsOf('<bean class="A"/>\n<bean class="B"/>\n<bean class="C"/>', {
      'a.ts': `export class A { onApplicationEvent() {} }
        export class B implements SmartLifecycle { start() {} }
        export class C { start() {} isRunning() {} setEnvironment() {} }`,
    });
    expect(problems.map((problem) => problem.split(' | ')[0])).to.eql([
      '2: warning: A.onApplicationEvent() is never called: ApplicationListener is not supported',
      '3: warning: B.start() is never called: SmartLifecycle is not supported',
    ]);
  });

  it('include a warning for the destroy() of JavaScript, until it is named', async () => {
    const problems = await problemsOf('<bean class="A"/>\n<bean class="A" destroy-method="destroy"/>', {
      'a.js': 'export class A { afterPropertiesSet() {} destroy() {} }',
    });
    expect(problems.join())
      .to.match(/^2: warning: A.destroy\(\) is never called.*@PreDestroy\.$/)
      .and.not.include('3: ');
  });

  it('run post-processors in the order that they state', async () => {
    const processor = (order) => `<bean class="Marker" p:order="${order}"/>`;
    const unit = await startUnit(`${processor(2)}${processor(1)}<bean id="list" class="java.util.ArrayList"/>`, {
      'marker.ts': `export class Marker implements Ordered {
        order = 0;
        getOrder() { return this.order; }
        postProcessAfterInitialization(bean: number[]) { bean.push(this.order); }
      }`,
    });
    expect(unit.getBean('list')).to.eql([1, 2]);
  });

  describe('ApplicationContext', () => {
    const files = {
      'beans.ts': `import { ApplicationContext, Autowired } from 'spaceunit';
        export class Part implements Tool { static made = 0; number = ++Part.made; other: unknown; }
        export class Slow { async afterPropertiesSet() { await null; } }
        export class User {
          @Autowired context!: ApplicationContext;
          @Autowired applicationContext;
          wants = ''; awaits = ''; got: unknown;
          async afterPropertiesSet() {
            if (this.wants) this.got = this.context.getBean(this.wants);
            if (this.awaits) this.got = await this.context.getBeanAsync(this.awaits);
          }
        }`,
    };
    const user = (attributes) => `<context:annotation-config/><bean id="user" class="User" ${attributes}/>`;

    it('is autowired, and finds beans by name, class and interface', async () => {
      const unit = await startUnit(
        `${user('')}<bean id="a" class="Part"/><bean id="b" class="Part" primary="true"/>`,
        files,
      );
      const { context, applicationContext } = unit.getBean('user');
      const [a, b] = [unit.getBean('a'), unit.getBean('b')];
      expect(context).to.be.instanceOf(ApplicationContext).and.equal(applicationContext);
      expect(context.getBean('a', a.constructor)).to.equal(a);
      expect(context.getBean(a.constructor)).to.equal(b);
      expect([...context.getBeansOfType('Tool')]).to.eql([
        ['a', a],
        ['b', b],
      ]);
      expect(context.getBeanNamesForType(a.constructor)).to.eql(['a', 'b']);
      expect(context.getBeanDefinitionNames()).to.eql(['user', 'a', 'b']);
      expect(() => context.getBean('user', a.constructor)).to.throw('bean "user" is not a Part');
      expect(() => context.getBean('usre')).to.throw('Did you mean "user"?');
    });

    it('makes a later bean for an init method, once', async () => {
      const unit = await startUnit(`${user('p:wants="a"')}<bean id="a" class="Part"/>`, files);
      expect(unit.getBean('user').got).to.equal(unit.getBean('a'));
      expect(unit.getBean('a').constructor.made).to.equal(1);
    });

    it('gives an asynchronous bean only to a caller that waits', async () => {
      const slow = '<bean id="a" class="Slow"/>';
      const unit = await startUnit(user('p:awaits="a"') + slow, files);
      expect(unit.getBean('user').got).to.equal(unit.getBean('a'));
      expect((await startFailure(user('p:wants="a"') + slow, files)).message).to.include('await getBeanAsync()');
    });

    for (const how of ['wants', 'awaits']) {
      it(`refuses a bean that needs the one which ${how} it`, async () => {
        const error = await startFailure(
          `${user(`p:${how}="a"`)}<bean id="a" class="Part" p:other-ref="user"/>`,
          files,
        );
        expect(error.message).to.include(
          'bean "a" cannot be looked up yet: it needs "user", which is still being made',
        );
      });
    }
  });
});
