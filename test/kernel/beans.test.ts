import { expect } from 'chai';
import { beansXml, problemsOf, startFailure, startUnit, stopUnits } from '../support/unit.js';
import { BOX } from './support.js';

describe('beans', () => {
  afterEach(stopUnits);

  describe('names', () => {
    it('finds one bean by its id, its names and its aliases', async () => {
      const unit = await startUnit(
        `<alias name="e" alias="f"/><bean id="a" name="b, c;d" class="Box"/><alias name="c" alias="e"/>`,
        BOX,
      );
      expect(new Set('abcdef'.split('').map((name) => unit.getBean(name))).size).to.equal(1);
    });

    it('makes anonymous beans', async () => {
      const unit = await startUnit('<bean class="Box" p:value="1"/><bean class="Box" p:value="2"/>', BOX);
      expect([unit.getBean('Box#0').value, unit.getBean('Box#1').value]).to.eql(['1', '2']);
    });

    it('keeps an inner bean to its owner', async () => {
      const unit = await startUnit(
        '<bean id="a" class="Box"><property name="value"><bean id="in" class="Box" p:value="x"/></property></bean>',
        BOX,
      );
      expect(unit.getBean('a').value.value).to.equal('x');
      expect(() => unit.getBean('in')).to.throw('there is no bean named "in"');
    });

    it('takes names that every object has for ordinary names', async () => {
      const unit = await startUnit(
        '<bean id="__proto__" class="Box"/><bean id="constructor" class="Box" p:value-ref="__proto__"/>',
        BOX,
      );
      expect(unit.getBean('constructor').value).to.equal(unit.getBean('__proto__'));
    });
  });

  describe('constructor arguments', () => {
    const files = {
      'point.ts': `
        export class Point { constructor(readonly label: string, readonly x: number, readonly on = false) {} }
        export class Many { all: number[]; constructor(...all: number[]) { this.all = all; } }
        export class Child extends Point {}`,
    };
    const forms = {
      'in order': '><constructor-arg value="p"/><constructor-arg value="2"/></bean>',
      'by index': '><constructor-arg index="1" value="2"/><constructor-arg value="p"/></bean>',
      'by name':
        '><constructor-arg name="x" value="2"/><constructor-arg name="label"><value>p</value></constructor-arg></bean>',
      'by type': '><constructor-arg type="int" value="2"/><constructor-arg type="java.lang.String" value="p"/></bean>',
      'with c:name': 'c:x="2" c:label="p"/>',
      'with c:_0': 'c:_1="2" c:_0="p"/>',
    };
    for (const [title, rest] of Object.entries(forms)) {
      it(`are given ${title}`, async () => {
        const unit = await startUnit(`<bean id="a" class="Point" ${rest}`, files);
        expect({ ...unit.getBean('a') }).to.eql({ label: 'p', x: 2, on: false });
      });
    }

    it('fill a rest parameter and an inherited constructor', async () => {
      const unit = await startUnit(
        '<bean id="a" class="Many" c:_0="1" c:_1="2"/><bean id="b" class="Child" c:label="l" c:x="3"/>',
        files,
      );
      expect([unit.getBean('a').all, unit.getBean('b').x]).to.eql([[1, 2], 3]);
    });

    it('are checked against the constructor', async () => {
      expect(
        await problemsOf(
          `<bean class="Point" c:label="p"/>
           <bean class="Point" c:lable="p" c:x="1"/>
           <bean class="Point" c:_0="p" c:_1="1" c:_3="true"/>
           <bean class="Point" c:_0="p" c:label="q" c:x="1"/>`,
          files,
        ),
      ).to.eql([
        `2: error: Point's constructor needs the argument x | Add <constructor-arg index="1" value="…"/>.`,
        `3: error: Point's constructor has no parameter "lable" | Did you mean "label"?`,
        `4: error: Point's constructor takes 3 arguments, so this one is too many`,
        `5: error: argument 0 of Point's constructor is given twice`,
      ]);
    });
  });

  describe('factories', () => {
    const files = {
      'pool.ts': `
        export class Connection { limit = 0; opened = false; constructor(readonly port: number) {} open() { this.opened = true; } }
        export class Pool {
          private constructor(readonly size: number) {}
          static async create(size: number): Promise<Pool> { return new Pool(size); }
          static anything() { return JSON.parse('{"limit": 1}'); }
          static async broken() { throw new Error('no route'); }
          async connect(port: number): Promise<Connection> { return new Connection(port); }
        }
        export function twice(n) { return n + n; }
        export const tools = { twice };`,
    };

    it('call static and instance methods, await them, and configure the result', async () => {
      const unit = await startUnit(
        `<bean id="link" factory-bean="pool" factory-method="connect" c:port="80" p:limit="7" init-method="open"/>
         <bean id="pool" class="Pool" factory-method="create" c:size="3"/>`,
        files,
      );
      expect(unit.getBean('pool').size).to.equal(3);
      expect({ ...unit.getBean('link') }).to.eql({ port: 80, limit: 7, opened: true });
    });

    it('may belong to a plain object, and return what is not an object', async () => {
      const unit = await startUnit('<bean id="a" class="./pool.ts#tools" factory-method="twice" c:_0="ab"/>', files);
      expect(unit.getBean('a')).to.equal('abab');
    });

    it('convert text by the present value where the class of the result is unknown', async () => {
      const unit = await startUnit('<bean id="a" class="Pool" factory-method="anything" p:limit="9"/>', files);
      expect(unit.getBean('a')).to.eql({ limit: 9 });
    });

    it('are checked before anything runs', async () => {
      const problems = await problemsOf(
        `<bean id="pool" class="Pool" factory-method="create" c:size="3"/>
           <bean class="Pool" factory-method="craete"/>
           <bean factory-bean="pool" factory-method="conect"/>
           <bean factory-bean="pool" factory-method="connect" c:port="1" p:limt="1"/>
           <bean factory-bean="pool"/>
           <bean id="self" factory-bean="self" factory-method="x"/>`,
        files,
      );
      expect(problems.map((problem) => problem.split(' | ')[0])).to.eql([
        '3: error: Pool has no static method craete()',
        '4: error: Pool has no method conect()',
        '5: error: Connection has no property "limt"',
        '6: error: factory-bean needs a factory-method beside it',
        '7: error: circular dependency: self -> self',
      ]);
    });

    it('that fail are reported at their bean', async () => {
      const error = await startFailure('<bean id="a" class="Pool" factory-method="broken"/>', files);
      expect(error.message).to.match(/pu\.xml:2:1: error: bean "a" failed to start: no route/);
      expect(error.cause.message).to.equal('no route');
    });
  });

  describe('scope', () => {
    const files = {
      ...BOX,
      'counted.ts': `
        export class Counted { static made = 0; serial = ++Counted.made; async later() {} }
        export class Thenable { then() { throw new Error('taken for a promise'); } }`,
    };

    it('makes a prototype, with its inner beans and lists, afresh for each use', async () => {
      const unit = await startUnit(
        `<bean id="p" class="Box" scope="prototype">
           <property name="value"><bean class="Box"/></property><property name="other"><list/></property>
         </bean>
         <bean id="user" class="Box" p:value-ref="p" p:other-ref="p"/>`,
        files,
      );
      const all = [unit.getBean('user').value, unit.getBean('user').other, unit.getBean('p')];
      expect(new Set(all.flatMap((bean) => [bean, bean.value, bean.other])).size).to.equal(9);
    });

    it('makes a lazy bean once, when it is first needed', async () => {
      const unit = await startUnit(
        beansXml(
          '<bean id="lazy" class="Counted"/><bean id="eager" class="Counted" lazy-init="false"/>',
          'default-lazy-init="true"',
        ),
        files,
      );
      expect(unit.getBean('eager').constructor.made).to.equal(1);
      expect([unit.getBean('lazy').serial, unit.getBean('lazy').serial]).to.eql([2, 2]);
    });

    it('makes a lazy bean with an asynchronous init method once for concurrent callers', async () => {
      const unit = await startUnit('<bean id="a" class="Counted" lazy-init="true" init-method="later"/>', files);
      expect(() => unit.getBean('a')).to.throw('getBeanAsync');
      const [first, second] = await Promise.all([unit.getBeanAsync('a'), unit.getBeanAsync('a')]);
      expect([first.serial, second, unit.getBean('a')]).to.eql([1, first, first]);
    });

    it('does not take a bean with a then method for a promise', async () => {
      const unit = await startUnit('<bean id="t" class="Thenable"/><bean id="a" class="Box" p:value-ref="t"/>', files);
      expect(unit.getBean('a').value === unit.getBean('t')).to.equal(true);
    });
  });

  describe('parents', () => {
    it('hand down class, properties and scope, from wherever they are written', async () => {
      const unit = await startUnit(
        `<bean id="child" parent="alias" p:other="own"/>
         <bean id="middle" parent="base" abstract="true" p:value="middle"/><alias name="middle" alias="alias"/>
         <bean id="base" class="Box" abstract="true" scope="prototype" p:value="base" p:other="base"/>`,
        BOX,
      );
      expect({ ...unit.getBean('child') }).to.eql({ value: 'middle', other: 'own' });
      expect(unit.getBean('child')).not.to.equal(unit.getBean('child'));
      expect(() => unit.getBean('base')).to.throw('abstract');
    });

    it('merge collections on request', async () => {
      const list = (item, merge = '') =>
        `<property name="value"><list ${merge}><value>${item}</value></list></property>`;
      const unit = await startUnit(
        `<bean id="base" class="Box">${list('a')}</bean>
         <bean id="merged" parent="base">${list('b', 'merge="true"')}</bean>
         <bean id="replaced" parent="base">${list('b')}</bean>
         <beans default-merge="true"><bean id="byDefault" parent="base">${list('c')}</bean></beans>`,
        BOX,
      );
      expect(['merged', 'replaced', 'byDefault'].map((name) => unit.getBean(name).value)).to.eql([
        ['a', 'b'],
        ['b'],
        ['a', 'c'],
      ]);
    });

    it('are checked, and a mistake in one is reported once', async () => {
      expect(
        await problemsOf(
          `<bean id="base" class="Box" abstract="true" p:valu="1"/><bean parent="base"/><bean parent="base"/>
           <bean parent="bse"/>
           <bean id="ring" parent="ring"/>
           <bean class="Box" p:value-ref="base"/>
           <bean id="classless"/>`,
          BOX,
        ),
      ).to.eql([
        '2: error: Box has no property "valu" | Did you mean "value"?',
        '3: error: there is no <bean> named "bse" to be the parent | Did you mean "base"?',
        '4: error: circular parents: ring -> ring',
        '5: error: bean "base" is abstract: it can only be a parent',
        '6: error: <bean> needs a class, a factory-bean or a parent that has one',
      ]);
    });
  });

  describe('the autowire attribute', () => {
    const files = {
      'car.ts': `
        export class Engine {}
        export class Car { engine?: Engine; label = 'none'; }
        export class Van { constructor(readonly motor: Engine) {} }`,
    };

    it('wires by name, by type and through the constructor', async () => {
      const unit = await startUnit(
        `<bean id="engine" class="Engine" autowire-candidate="false"/><bean id="spare" class="Engine"/>
         <bean id="label" class="Car"/>
         <bean id="byName" class="Car" autowire="byName"/>
         <beans default-autowire="byType"><bean id="byType" class="Car"/></beans>
         <bean id="van" class="Van" autowire="constructor"/>`,
        files,
      );
      expect(unit.getBean('byName').engine).to.equal(unit.getBean('engine'));
      expect(unit.getBean('byName').label).to.equal('none');
      expect(unit.getBean('byType').engine).to.equal(unit.getBean('spare'));
      expect(unit.getBean('van').motor).to.equal(unit.getBean('spare'));
    });
  });

  it('wires prototypes and parents up to their limits, and refuses more', async () => {
    const chain = (length, link) =>
      Array.from({ length }, (_, at) => `<bean id="b${at}" ${link(`b${at + 1}`)}/>`).join('') +
      `<bean id="b${length}" class="Box"/>`;
    const prototype = (next) => `class="Box" scope="prototype" p:value-ref="${next}"`;
    const child = (next) => `parent="${next}"`;
    expect((await startUnit(chain(200, prototype), BOX)).getBean('b0').value).to.have.property('value');
    expect(await problemsOf(chain(100, child), BOX)).to.eql([]);
    expect(await problemsOf(chain(201, prototype), BOX)).to.eql([
      '2: error: prototypes are nested more than 200 deep here',
    ]);
    expect(await problemsOf(chain(101, child), BOX)).to.eql(['2: error: this bean has more than 100 ancestors']);
  });

  it('wires a chain of 3,000 beans', async () => {
    const beans = Array.from({ length: 3000 }, (_, at) => `<bean id="b${at}" class="Box" p:value-ref="b${at + 1}"/>`);
    const unit = await startUnit(`${beans.join('\n')}<bean id="b3000" class="Box"/>`, BOX);
    let length = 0;
    for (let bean = unit.getBean('b0'); bean.value; bean = bean.value) length++;
    expect(length).to.equal(3000);
  });
});
