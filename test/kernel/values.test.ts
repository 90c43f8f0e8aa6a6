import { expect } from 'chai';
import { problemsOf, startUnit, stopUnits } from '../support/unit.js';
import { BOX } from './support.js';

const TYPED = {
  'typed.ts': `
    type Millis = number;
    export enum Level { Low, High = 5, Top }
    export class Typed {
      text = ''; count?: number; on = false; big!: bigint; day!: Date; url!: URL; pattern!: RegExp;
      ports: number[] = []; tags = new Set<string>(); sizes!: Map<number, boolean>; limits!: Record<string, number>;
      wait!: Millis; level!: Level; mode: 'fast' | 'safe' = 'safe'; password = 0; nested = { depth: 0 };
      #hidden = 0; calls: unknown[] = [];
      setRate(rate: number) { this.calls.push(rate); }
      set hidden(value: number) { this.#hidden = value; }
      get hidden() { return this.#hidden; }
      get derived() { return 1; }
    }`,
};

describe('values', () => {
  afterEach(stopUnits);

  const valueOf = async (xml, others = '', files = {}) => {
    const unit = await startUnit(`<bean id="a" class="Box"><property name="value">${xml}</property></bean>${others}`, {
      ...BOX,
      ...files,
    });
    return unit.getBean('a').value;
  };

  const forms = [
    ['<value> a &amp; b </value>', ' a & b '],
    ['<value/>', ''],
    ['<value type="java.lang.Integer">5</value>', 5],
    ['<null/>', null],
    ['<idref bean="a"/>', 'a'],
    ['<list><value>1</value><null/><list/></list>', ['1', null, []]],
    ['<array value-type="int"><value>1</value></array>', [1]],
    ['<set><value>x</value><value>x</value></set>', new Set(['x'])],
    [
      '<map key-type="int"><entry key="1" value="a"/><entry><key><value>2</value></key><null/></entry></map>',
      new Map([
        [1, 'a'],
        [2, null],
      ]),
    ],
    ['<props><prop key="a.b">\n x \n</prop></props>', { 'a.b': 'x' }],
    ['<util:list value-type="boolean"><value>true</value></util:list>', [true]],
  ];
  for (const [xml, expected] of forms) {
    it(`reads ${xml.replace(/\s+/g, ' ')}`, async () => expect(await valueOf(xml)).to.eql(expected));
  }

  it('puts beans in collections', async () => {
    const map = await valueOf(
      '<map><entry key-ref="b" value-ref="b"/><entry key="all"><list><ref bean="b"/><ref local="b"/></list></entry></map>',
      '<bean id="b" class="Box"/>',
    );
    const [bean] = map.keys();
    expect([map.get(bean), ...map.get('all')]).to.have.members([bean, bean, bean]);
  });

  it('keeps a key named __proto__ as a key', async () => {
    expect(Object.keys(await valueOf('<props><prop key="__proto__">x</prop></props>'))).to.eql(['__proto__']);
  });

  it('converts text by the declared type', async () => {
    const unit = await startUnit(
      `<bean id="a" class="Typed" p:text="007" p:count=" 1e3 " p:on="yes" p:big="9007199254740993" p:day="2024-03-14"
         p:url="https://example.com/x" p:pattern="a+" p:ports="1, 2" p:tags="x,y" p:wait="5" p:level="Top" p:mode="fast"
         p:rate="0.5" p:hidden="4">
         <property name="sizes"><map><entry key="1" value="true"/></map></property>
         <property name="limits"><map><entry key="a" value="1"/></map></property>
         <property name="nested.depth" value="3"/>
       </bean>`,
      TYPED,
    );
    const bean = unit.getBean('a');
    expect(bean).to.deep.include({
      text: '007',
      count: 1000,
      on: true,
      big: 9007199254740993n,
      day: new Date('2024-03-14'),
      pattern: /a+/,
      ports: [1, 2],
      tags: new Set(['x', 'y']),
      sizes: new Map([[1, true]]),
      limits: { a: 1 },
      wait: 5,
      level: 6,
      mode: 'fast',
      calls: [0.5],
      hidden: 4,
      nested: { depth: 3 },
    });
    expect(bean.url.host).to.equal('example.com');
  });

  it('converts for plain JavaScript by the initial value, and sets what is not declared', async () => {
    const files = { 'plain.mjs': 'export class Plain { size = 1; constructor() { this.on = false; } }' };
    const unit = await startUnit('<bean id="a" class="Plain" p:size="2" p:on="true" p:extra="3"/>', files);
    expect({ ...unit.getBean('a') }).to.eql({ size: 2, on: true, extra: '3' });
    expect(await problemsOf('<bean class="Plain" p:sise="2"/>', files)).to.eql([
      '2: warning: Plain has no property "sise" | Did you mean "size"?',
    ]);
  });

  it('knows the aliases, enums and classes of other modules, and falls back on the present value', async () => {
    const files = {
      ...TYPED,
      'units.ts': 'export type Seconds = number; export const MOST = 5;',
      'user.ts': `import { Level, Typed } from './typed'; import { Seconds, MOST } from './units';
        export class User { level!: Level; waits!: Seconds[]; most = MOST; typed!: Typed; }`,
    };
    const unit = await startUnit('<bean id="a" class="User" p:level="High" p:waits="1,2" p:most="2"/>', files);
    expect({ ...unit.getBean('a') }).to.eql({ level: 5, waits: [1, 2], most: 2 });
    expect(await problemsOf('<bean class="User" p:typed="a"/>', files)).to.eql([
      '2: error: User.typed needs a bean of type Typed, given with ref, not text',
    ]);
  });

  it('leaves text alone for a union of types, unless the file states one', async () => {
    const unit = await startUnit(
      '<bean id="a" class="A" p:x="auto"><property name="y"><value type="int">2</value></property></bean>',
      { 'a.ts': 'export class A { x: number | string = 1; y: number | string = 1; }' },
    );
    expect({ ...unit.getBean('a') }).to.eql({ x: 'auto', y: 2 });
  });

  const mistakes = {
    'p:count="ten"/>': 'Typed.count must be a number, not "ten"',
    'p:count=""/>': 'Typed.count must be a number, not ""',
    'p:count="9007199254740993"/>': 'Typed.count must be a number, not "9007199254740993"',
    'p:on="maybe"/>': 'Typed.on must be true or false, not "maybe"',
    'p:big="1.5"/>': 'Typed.big must be a whole number, not "1.5"',
    'p:day="2024-02-30"/>': 'Typed.day must be a date',
    'p:level="Mid"/>': 'Typed.level must be one of Low, High, Top, not "Mid"',
    'p:mode="slow"/>': 'Typed.mode must be one of fast, safe, not "slow"',
    'p:limits="a"/>': 'Typed.limits needs a <map> or <props>, not text',
    'p:derived="1"/>': 'Typed.derived has a getter and no setter',
    'p:text="a"><property name="text" value="b"/></bean>': 'property "text" is set twice',
    '><property name="text"/></bean>': 'Typed.text has no value',
    '><property name="text" value="a"><null/></property></bean>': 'Typed.text has more than one value',
    '><property name="count"><list/></property></bean>': 'Typed.count needs a value of type number, not <list>',
    '><property name="nested.__proto__.x" value="1"/></bean>': '"nested.__proto__.x" cannot be set as a property',
    '><property name="text"><idref bean="nobody"/></property></bean>': 'there is no bean named "nobody"',
    '><lookup-method name="x" bean="a"/></bean>': '<lookup-method> is not supported',
  };
  for (const [rest, message] of Object.entries(mistakes)) {
    it(`reports ${message}`, async () => {
      const problems = await problemsOf(`<bean id="a" class="Typed" ${rest}`, TYPED);
      expect(problems).to.have.length(1);
      expect(problems[0]).to.include(`2: error: ${message}`);
    });
  }

  it('does not repeat a password that it cannot convert', async () => {
    expect(await problemsOf('<bean class="Typed" p:password="hunter2"/>', TYPED)).to.eql([
      '2: error: Typed.password must be a number',
    ]);
  });

  describe('util', () => {
    it('defines collections as beans, which take the form that a property declares', async () => {
      const unit = await startUnit(
        `<util:list id="list"><value>x</value></util:list><util:set id="set" value-type="int"><value>1</value></util:set>
         <util:map id="map" value-type="int"><entry key="k" value="1"/></util:map>
         <bean id="a" class="Typed" p:tags-ref="list" p:ports-ref="set" p:limits-ref="map"/>`,
        TYPED,
      );
      expect(['list', 'set', 'map'].map((name) => unit.getBean(name))).to.eql([
        ['x'],
        new Set([1]),
        new Map([['k', 1]]),
      ]);
      expect(unit.getBean('a')).to.deep.include({ tags: new Set(['x']), ports: [1], limits: { k: 1 } });
    });

    it('reads properties from a file, which wins unless local-override is set', async () => {
      const own = '<prop key="a">own</prop><prop key="b">own</prop></util:properties>';
      const unit = await startUnit(
        `<util:properties id="file" location="classpath:x.properties">${own}
         <util:properties id="local" location="x.properties" local-override="true">${own}`,
        { 'x.properties': 'a=file\nc=file' },
      );
      expect(unit.getBean('file')).to.eql({ a: 'file', b: 'own', c: 'file' });
      expect(unit.getBean('local')).to.eql({ a: 'own', b: 'own', c: 'file' });
    });

    it('reads static fields and property paths', async () => {
      const unit = await startUnit(
        `<util:constant id="level" static-field="Level.High"/>
         <util:property-path id="depth" path="a.nested.depth"/><bean id="a" class="Typed"/>`,
        TYPED,
      );
      expect([unit.getBean('level'), unit.getBean('depth')]).to.eql([5, 0]);
    });

    it('calls a static getter when the unit starts, and not when it is checked', async () => {
      const xml = '<util:constant id="most" static-field="Limits.MAX"/>';
      const limits = (body) => ({ 'limits.ts': `export class Limits { static get MAX() { ${body} } }` });
      expect(await problemsOf(xml, limits('throw new Error("called");'))).to.eql([]);
      expect((await startUnit(xml, limits('return 7;'))).getBean('most')).to.equal(7);
    });

    it('warns of a Java collection class, and refuses a sorted one', async () => {
      const problems = await problemsOf(
        '<util:list list-class="java.util.LinkedList"/>\n<util:map map-class="java.util.TreeMap"/>',
      );
      expect(problems[0]).to.include('2: warning: list-class has no effect');
      expect(problems[1]).to.include('3: error: a sorted map is not supported');
    });
  });
});
