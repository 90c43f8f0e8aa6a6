import { join, relative } from 'node:path';
import { expect } from 'chai';
import { validate } from 'spaceunit';
import { BOX } from '../kernel/support.js';
import { beansXml, problemsOf, validateUnit, writeUnit } from '../support/unit.js';

describe('validate', () => {
  it('reports every problem in one pass, in reading order', async () => {
    const problems = await problemsOf(
      `<bean id="store" class="Box" p:value-ref="stroe"/>
       <bean id="a" class="Box" depends-on="b"/><bean id="b" class="Box" depends-on="c"/><bean id="c" class="Box" p:other-ref="a"/>
       <bean id="store" class="Box"/>
       <bean class="Box" init-method="opne"/>
       <bean class="Box" lazy-init="sometimes"/>
       <bean class="Box" p:value="\${unset}"/>
       <alias name="nobody" alias="x"/>
       <context:spring-configured/>`,
      { 'box.ts': 'export class Box { value; other; open() {} }' },
    );
    const expected = [
      /^2: error: there is no bean named "stroe" \| Did you mean "store"\?$/,
      /^3: error: circular dependency: a -> b -> c -> a /,
      /^4: error: duplicate bean name "store": it is already defined at .*pu\.xml:2:1 /,
      /^5: error: Box has no method opne\(\) \| Did you mean "open"\?$/,
      /^6: error: .*sometimes/,
      /^7: error: .*unset/,
      /^8: error: there is no bean named "nobody"/,
      /^9: error: <context:spring-configured> is not supported/,
    ];
    expect(problems).to.have.length(expected.length);
    expected.forEach((pattern, at) => expect(problems[at]).to.match(pattern));
  });

  it('points at the attribute, and shows its line', async () => {
    const line = '<bean class="Box" p:value-ref="x"/>';
    const [diagnostic] = await validateUnit(line, BOX);
    expect(diagnostic).to.include({ line: 2, column: line.indexOf('p:') + 1, sourceLine: line, severity: 'error' });
  });

  it('does not report the references to a bean that it has reported', async () => {
    expect(
      await problemsOf(
        '<bean id="a" class="Missing" p:x="1" c:y="2"/><bean factory-bean="a" factory-method="m" c:z="3"/><bean class="Box" p:value-ref="a"/>',
        BOX,
      ),
    ).to.have.length(1);
  });

  it('masks a password in the line of a module', async () => {
    const [{ sourceLine }] = await validateUnit('<bean class="A"/>', {
      'a.ts': "export class A { url = 'db://me:hunter2@host' oops }",
    });
    expect(sourceLine).to.include('db://me:*******@host');
  });

  it('checks lazy beans, and calls no constructor or factory', async () => {
    const files = {
      'loud.ts':
        "export class Loud { constructor() { throw new Error('made'); } static make() { throw new Error('made'); } }",
    };
    expect(await problemsOf('<bean class="Loud"/><bean class="Loud" factory-method="make"/>', files)).to.eql([]);
    expect(await problemsOf('<bean class="Loud" lazy-init="true" depends-on="x"/>', files)).to.have.length(1);
  });

  it('names both files of a duplicate in an import', async () => {
    const [diagnostic] = await validateUnit('<util:list id="a"/><import resource="more.xml"/>', {
      'more.xml': beansXml('<util:list id="a"/>'),
    });
    expect(diagnostic.file).to.match(/more\.xml$/);
    expect(diagnostic.message).to.include('pu.xml:2:1');
  });

  it('needs no classes, values or imports for the schema alone', async () => {
    const xml = '<import resource="gone.xml"/><bean class="Gone" p:a="${unset}" p:b-ref="gone"/>';
    expect(await problemsOf(xml, {}, { schemaOnly: true })).to.eql([]);
    expect(await problemsOf('<bean clas="Gone"/>', {}, { schemaOnly: true })).to.have.length(1);
  });

  it('takes files, units, and folders of units or of files', async () => {
    const wrong = beansXml('<bean clas="x"/>');
    const root = writeUnit(undefined, {
      'units/a/pu.xml': wrong,
      'units/a/fragment.xml': wrong,
      'units/b/META-INF/spring/pu.xml': wrong,
      'loose/c.xml': wrong,
      'd.xml': wrong,
      'empty/.keep': '',
    });
    const diagnostics = await validate(
      ['units', 'loose', 'd.xml', 'd.xml', 'empty', 'gone.xml'].map((path) => join(root, path)),
    );
    expect([...new Set(diagnostics.map(({ file }) => relative(root, file)))]).to.eql(
      ['units/a/pu.xml', 'units/b/META-INF/spring/pu.xml', 'loose/c.xml', 'd.xml', 'empty', 'gone.xml'].map((path) =>
        join(path),
      ),
    );
  });

  it('reports a value that is already wrong only once', async () => {
    const counter = { 'counter.ts': 'export class Counter { limit: number = 0; }' };
    const unset = '<bean class="Counter"><property name="limit"><value>${unset}</value></property></bean>';
    expect(await problemsOf(unset, counter)).to.have.length(1);
    expect(await problemsOf('<os-core:embedded-space id="space" mirrored="perhaps"/>')).to.have.length(1);
  });
});
