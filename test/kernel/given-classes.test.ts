import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { Autowired, Component, GigaSpace, validate } from 'spaceunit';
import { startFailure, startUnit, stopUnits, writeUnit } from '../support/unit.ts';

const SCAN = '<context:component-scan base-package="com.shop"/>';
const NEVER_LOADED = { 'com/shop/Clock.ts': `throw new Error('loaded'); @Component export class Clock {}` };

class Clock {
  offset = 0;
}

@Component
class Till {
  @Autowired clock: Clock;
}

@Component
class Shelf {}

describe('the option classes', () => {
  afterEach(stopUnits);

  for (const name of ['Clock', 'com.shop.Clock', 'com.shop.Shop$Clock', './com/shop/Clock.ts#Clock', 'clocks#Clock']) {
    it(`gives the class for class="${name}", and a scan its components`, async () => {
      const xml = `${SCAN}<bean class="${name}"><property name="offset" value="2"/></bean>`;
      const unit = await startUnit(xml, NEVER_LOADED, { classes: [Clock, Till, Till] });
      expect(unit.getBean(Till).clock).to.be.instanceOf(Clock).and.include({ offset: 2 });
      expect(unit.log).to.eql([]);
    });
  }

  it("keeps to a scan's filters", async () => {
    const xml = `<context:component-scan base-package="com.shop">
      <context:include-filter type="assignable" expression="Clock"/>
      <context:exclude-filter type="regex" expression="com\\.shop\\.Sh.*"/>
    </context:component-scan>`;
    const unit = await startUnit(xml, {}, { classes: [Clock, Till, Shelf] });
    expect(unit.getBean(Till).clock).to.be.instanceOf(Clock);
    expect(() => unit.getBean(Shelf)).to.throw('there is no bean of class Shelf');
  });

  it('needs no scan, and adds no second bean of a class', async () => {
    const unit = await startUnit(
      '<bean class="Clock"/><bean id="top" class="Shelf"/>',
      {},
      { classes: [Clock, Till, Shelf] },
    );
    expect(unit.getBean(Till).clock).to.equal(unit.getBean(Clock));
    expect(unit.getBean(Shelf)).to.equal(unit.getBean('top'));
  });

  it('says what is wrong with a name, also in validate', async () => {
    const namesake = { Shelf: class {} }.Shelf;
    const root = writeUnit(
      ['Clok', 'Other', './clock.js', 'Shelf'].map((name) => `<bean class="${name}"/>`).join('\n'),
    );
    const problems = await validate(root, { classes: [Clock, namesake, { Shelf: class {} }.Shelf] });
    expect(problems.map(({ message }) => message)).to.eql([
      'class "Clok" is not in the option classes',
      'class "Other" is not in the option classes',
      '"./clock.js" does not say which of the option classes it is',
      'class "Shelf" is ambiguous: the option classes has two named Shelf',
    ]);
    expect(problems[0].suggestion).to.equal('Did you mean "Clock"?');
  });

  it('refuses what is not a class', async () => {
    const error = await startFailure(SCAN, {}, { classes: [Clock, undefined] });
    expect(error.message).to.include('must list only classes, not undefined at index 1');
  });

  it('does not load META-INF/namespaces, and says so', async () => {
    const error = await startFailure(SCAN, { 'META-INF/namespaces.ts': `throw new Error('loaded')` }, { classes: [] });
    expect(error.message).to.include('Pass its export as the option namespaces');
  });

  it('installs no loader hook', async () => {
    const root = writeUnit(`${SCAN}<bean class="Clock"/>`, {
      ...NEVER_LOADED,
      'main.mjs': `
        import Module from 'node:module';
        Module.register = Module.registerHooks = () => { throw new Error('hooked'); };
        const { ProcessingUnit } = await import('${import.meta.resolve('spaceunit')}');
        class Clock {}
        const unit = await ProcessingUnit.start(import.meta.dirname, { classes: [Clock] });
        console.log(unit.getBean(Clock).constructor.name);
        await unit.stop();
        await ProcessingUnit.start(import.meta.dirname).catch(({ message }) => console.log(message));`,
    });
    const { stdout } = await promisify(execFile)(process.execPath, [join(root, 'main.mjs')]);
    expect(stdout).to.match(/^Clock\n.*hooked/s);
  });

  it('is named where the unit has loaded a copy of its own', async () => {
    const xml = `<bean id="clock" class="Clock"/><os-core:embedded-space id="space"/><os-core:giga-space id="gigaSpace" space="space"/>`;
    const unit = await startUnit(xml, { 'clock.ts': 'export class Clock { id = 1; }' });
    const advice = /two copies of one class.*ProcessingUnit\.start\(path, { classes }\)/;
    expect(() => unit.getBean(Clock)).to.throw(advice);
    const gigaSpace = unit.getBean(GigaSpace);
    await gigaSpace.write(unit.getBean('clock'));
    expect(await gigaSpace.write(new Clock()).catch(({ message }) => message)).to.match(advice);
  });
});
