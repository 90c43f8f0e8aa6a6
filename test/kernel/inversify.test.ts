import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { injectable } from 'inversify';
import { ProcessingUnit } from 'spaceunit';
import { problemsOf, startFailure, startUnit, stopUnits, writeUnit } from '../support/unit.js';

const SCAN = '<context:component-scan base-package="app"/>';
const app = (source) => ({
  'app/beans.ts': `import { Autowired, Component } from 'spaceunit';
    import { inject, injectable, injectFromBase, LazyServiceIdentifier, multiInject, named, optional } from 'inversify';
    import { postConstruct, preDestroy, tagged, unmanaged } from 'inversify';
    ${source}`,
});
const WEAPONS = `
  export interface Weapon { hit(): void }
  export abstract class Blade implements Weapon { hit() {} }
  @injectable() export class Katana extends Blade {}
  @injectable() export class Dagger extends Blade {}`;
const messagesOf = async (xml, source) =>
  (await problemsOf(xml, app(source))).map((problem) => problem.replace(/^\d+: /, ''));

describe("a class with inversify's decorators", () => {
  afterEach(stopUnits);

  const ninja = `
    export class Journal { lines: string[] = []; used = injectable; }
    @injectable() export class Katana {
      @inject('journal') journal: any;
      @postConstruct() async forge() { await new Promise(setImmediate); this.journal.lines.push('forge'); }
      @preDestroy() async melt() { await new Promise(setImmediate); this.journal.lines.push('melt'); }
    }
    @injectable() export class Ninja {
      constructor(@inject(Katana) readonly weapon: unknown, readonly journal: Journal) {}
      @postConstruct() wake() { this.journal.lines.push('wake'); }
      @preDestroy() sleep() { this.journal.lines.push('sleep'); }
    }`;
  const declarations = {
    'is declared': '<bean id="ninja" class="Ninja" init-method="wake"/><bean id="katana" class="Katana"/>',
    'is found by a scan': SCAN,
  };
  for (const [title, xml] of Object.entries(declarations)) {
    for (const hasOwnCopy of [false, true]) {
      it(`is wired, initialised and destroyed in order when it ${title}${hasOwnCopy ? ", with the unit's own inversify" : ''}`, async () => {
        const root = writeUnit(`${xml}<bean id="journal" class="Journal"/>`, app(ninja));
        for (const name of hasOwnCopy ? ['inversify', '@inversifyjs', 'reflect-metadata'] : []) {
          const filter = (path) => !/\.(map|ts)$/.test(path);
          cpSync(join('node_modules', name), join(root, 'node_modules', name), { recursive: true, filter });
        }
        const unit = await ProcessingUnit.start(root);
        await unit.stop();
        expect(unit.getBean('ninja').weapon).to.equal(unit.getBean('katana'));
        expect(unit.getBean('journal').lines).to.eql(['forge', 'wake', 'sleep', 'melt']);
        expect(unit.getBean('journal').used === injectable).to.equal(!hasOwnCopy);
      });
    }
  }

  it('gets beans by name, symbol, class and interface, and is given to other beans', async () => {
    const source = `${WEAPONS}
      export interface Time {}
      @Component export class Clock implements Time {}
      @injectable() export class Ninja {
        @inject('katana') byName: unknown;
        @inject(Symbol.for('dagger')) bySymbol: unknown;
        @inject(Clock) byClass: unknown;
        @inject('Time') byInterface: unknown;
        @inject(Blade) @named('dagger') byNamed: unknown;
        @inject(Symbol.for('Weapon')) @named('katana') byNamedInterface: unknown;
        @inject(new LazyServiceIdentifier(() => Dojo)) dojo: unknown;
        @multiInject(Blade) blades: unknown;
        @multiInject('Weapon') weapons: unknown;
        @inject('absent') @optional() kept = 'default';
        @inject(Blade) @named('absent') @optional() alsoKept = 'default';
        @multiInject('absent') @optional() none: unknown;
        @inject('space') set grid(value: unknown) { this.given = value; }
      }
      @Component export class Dojo { @Autowired ninja!: Ninja; }`;
    const unit = await startUnit(`${SCAN}<os-core:embedded-space id="space" space-name="s"/>`, app(source));
    const names = new Map(['katana', 'dagger', 'clock', 'dojo', 'space'].map((name) => [unit.getBean(name), name]));
    const shown = (value) => (Array.isArray(value) ? value.map(shown) : (names.get(value) ?? value));
    const members = Object.entries(unit.getBean('ninja')).map(([member, value]) => [member, shown(value)]);
    expect(Object.fromEntries(members)).to.eql({
      byName: 'katana',
      bySymbol: 'dagger',
      byClass: 'clock',
      byInterface: 'clock',
      byNamed: 'dagger',
      byNamedInterface: 'katana',
      dojo: 'dojo',
      blades: ['dagger', 'katana'],
      weapons: ['dagger', 'katana'],
      kept: 'default',
      alsoKept: 'default',
      none: [],
      given: 'space',
    });
    expect(unit.getBean('dojo').ninja).to.equal(unit.getBean('ninja'));
    expect(unit.log).to.eql([]);
  });

  it('gives way to what the file states, and takes an @unmanaged argument from there', async () => {
    const source = `@injectable() export class Ninja {
      @inject('absent') rank = 0;
      constructor(@inject('absent') readonly name: string, @unmanaged() readonly age: number) {}
    }`;
    const unit = await startUnit('<bean id="n" class="Ninja" c:name="Ann" c:age="30" p:rank="2"/>', app(source));
    expect({ ...unit.getBean('n') }).to.eql({ name: 'Ann', age: 30, rank: 2 });
  });

  it('inherits the decorators of its ancestors, each once', async () => {
    const source = `${WEAPONS}
      export class Warrior {
        starts = 0;
        @inject('dagger') spare: unknown;
        constructor(@inject('katana') readonly weapon: Weapon) {}
        @postConstruct() start() { this.starts++; }
      }
      @injectable() export class Plain extends Warrior {}
      @injectable() @injectFromBase() export class Marked extends Warrior {}`;
    const unit = await startUnit(SCAN, app(source));
    for (const name of ['plain', 'marked']) {
      expect(unit.getBean(name)).to.include({
        starts: 1,
        weapon: unit.getBean('katana'),
        spare: unit.getBean('dagger'),
      });
    }
  });

  it("is a prototype if it is 'Transient', unless the file says otherwise", async () => {
    const xml = `${SCAN}<bean id="declared" class="Star"/><bean id="one" class="Star" scope="singleton"/>`;
    const unit = await startUnit(xml, app("@injectable('Transient') export class Star {}"));
    const isShared = (name) => unit.getBean(name) === unit.getBean(name);
    expect(['star', 'declared', 'one'].map(isShared)).to.eql([false, false, true]);
  });

  it('is found in compiled JavaScript, and serves as a recipe of a namespace', async () => {
    const files = {
      'app/ninja.js': `import { decorate, inject, injectable } from 'inversify';
        export class Ninja { constructor(...given) { this.given = given; } }
        decorate(inject('name'), Ninja, 0);
        decorate(injectable(), Ninja);`,
      'META-INF/namespaces.js': `import { Ninja } from '../app/ninja.js';
        export default { uri: 'urn:n', schema: 'n.xsd', elements: { ninja: () => ({ type: Ninja }) } };`,
      'n.xsd': `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:n">
        <element name="ninja"><complexType><attribute name="id"/></complexType></element></schema>`,
    };
    const xml = `${SCAN}<bean id="name" class="java.lang.String" c:_0="Ann"/><ninja xmlns="urn:n" id="custom"/>`;
    const unit = await startUnit(xml, files);
    expect(['ninja', 'custom'].map((name) => unit.getBean(name).given)).to.eql([['Ann'], ['Ann']]);
  });

  it('is left as it is when a factory makes it', async () => {
    const source = `@injectable() export class Ninja {
      @inject('absent') weapon = 'own';
      @postConstruct() fail() { throw new Error('called'); }
      static make(): Ninja { return new Ninja(); }
    }`;
    const unit = await startUnit('<bean id="n" class="Ninja" factory-method="make"/>', app(source));
    expect(unit.getBean('n').weapon).to.equal('own');
  });

  it('fails at its place when its @postConstruct does', async () => {
    const source = "export class Ninja { @postConstruct() async wake() { throw new Error('too early'); } }";
    const { diagnostics } = await startFailure('\n<bean id="n" class="Ninja"/>', app(source));
    expect(diagnostics[0]).to.include({ line: 3, message: 'bean "n" failed to start: too early' });
  });

  const mistakes = {
    "@inject('katanna') x: unknown": 'error: there is no bean named "katanna" | Did you mean "katana"?',
    '@inject(Date) x: unknown': 'error: Ninja.x needs a Date, and the unit has none',
    '@inject(Blade) x: unknown': 'error: Ninja.x needs a Blade, and there are several: "dagger", "katana"',
    "@inject(Katana) @named('dagger') x: unknown": 'error: bean "dagger" is a Dagger, but a Katana is needed here',
    "@multiInject('Wepon') x: unknown": 'warning: Ninja.x gets an empty array: no bean is a Wepon',
    "@inject(Blade) @tagged('sharp', true) x: unknown": 'error: @tagged on Ninja.x is not supported',
    "@multiInject(Blade) @named('a') x: unknown": 'error: @multiInject with @named on Ninja.x is not supported',
    "@named('katana') x: unknown": 'error: Ninja.x needs @inject or @multiInject',
    '@inject(undefined) x: unknown': 'error: Ninja.x is injected by something that is no class and no name',
    "@inject('katana') static x: unknown": 'this decorator cannot be used on a static member',
    'constructor(@unmanaged() x: Katana) {}': "error: parameter x of Ninja's constructor is not a bean",
    "constructor(@inject('ninja') x: unknown) {}": 'error: circular dependency: ninja -> ninja',
  };
  for (const [member, message] of Object.entries(mistakes)) {
    it(`is reported by validate, and not run, with ${member}`, async () => {
      const source = `${WEAPONS} @injectable() export class Ninja { never = (() => { throw new Error('run'); })(); ${member} }`;
      const messages = await messagesOf(SCAN, source);
      expect(messages).to.have.length(1);
      expect(messages[0]).to.include(message);
    });
  }

  it('is refused with the request scope', async () => {
    expect(await messagesOf(SCAN, "@injectable('Request') export class Ninja {}")).to.eql([
      "error: @injectable('Request') on Ninja is not supported | Use 'Singleton' or 'Transient'.",
    ]);
  });

  it('is refused with the metadata of inversify 6', async () => {
    const source = "@Reflect.metadata('inversify:paramtypes', []) export class Ninja {}";
    expect(await messagesOf(SCAN, source)).to.eql([
      'error: the version of inversify that decorates Ninja is not supported | Use inversify 8.',
    ]);
  });
});
