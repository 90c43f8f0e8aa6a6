import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { runInThisContext } from 'node:vm';
import { expect } from 'chai';
import { Component, Value } from 'spaceunit';
import { startFailure, startUnit, stopUnits, writeUnit } from '../support/unit.ts';

/** A class as a compiler leaves it, with nothing recorded of its types. */
const compiled = (source) => runInThisContext(`(${source})`);
const property = (text) => `<property name="most" value="${text}"/>`;
const limits = (content) => `<bean id="limits" class="Limits">${content}</bean>`;

describe('classes that another tool has compiled', () => {
  afterEach(stopUnits);

  const BARE = 'class Limits { most; constructor(size) { this.size = size; } }';
  for (const [content, source = BARE] of [
    ...['1', '1.5', 'false', '2024-03-14', 'a,b', '12345678901234567891'].map((text) => [property(text)]),
    ['<constructor-arg value="3"/>'],
    ['<property name="most"><list><value>1</value></list></property>'],
    ['<property name="most"><map><entry key="a" value="1"/></map></property>'],
    ['<property name="most"><map><entry key="1" value="a"/></map></property>'],
    [property('80,443'), 'class Limits { most = []; }'],
    [property('1'), 'class Limits { setMost(most) {} }'],
  ]) {
    it(`refuses to guess the type of ${content} in ${source}`, async () => {
      const error = await startFailure(limits(content), {}, { classes: [compiled(source)] });
      expect(error.message).to.include('has no type in its compiled class').and.include('<value type="int">');
    });
  }

  const assigning = (value) => `class Limits { constructor() { Object.assign(this, { most: ${value} }); } }`;
  for (const [content, source, most] of [
    [property('tall'), BARE, 'tall'],
    ['<property name="most"><value type="int">1</value></property>', BARE, 1],
    ['<property name="most"><value type="string">1</value></property>', BARE, '1'],
    ['<property name="most"><list value-type="int"><value>1</value></list></property>', BARE, [1]],
    ['<constructor-arg value="3"/>', 'class Limits { constructor(most = 0) { this.most = most; } }', 3],
    [property('a,b'), 'class Limits { most = []; }', ['a', 'b']],
    [property('false'), 'class Limits { most = !0; }', false],
    [property('1'), assigning(`''`), '1'],
    [property('80,443'), assigning('[0]'), [80, 443]],
    [property('2024-03-14'), assigning('new Date(0)'), new Date('2024-03-14')],
  ]) {
    it(`converts ${String(content)} for ${String(source)}`, async () => {
      const unit = await startUnit(limits(content), {}, { classes: [compiled(source)] });
      expect(unit.getBean('limits').most).to.eql(most);
    });
  }

  it('takes the type of a @Value from decorator metadata, and guesses none', async () => {
    const Limits = compiled('class Limits {}');
    Value('7')(Limits.prototype, 'most');
    Component(Limits);
    const xml = '<context:annotation-config/>';
    expect((await startFailure(xml, {}, { classes: [Limits] })).message).to.include('Limits.most has no type');
    Reflect.defineMetadata('design:type', Number, Limits.prototype, 'most');
    expect((await startUnit(xml, {}, { classes: [Limits] })).getBean(Limits).most).to.equal(7);
  });

  it('reads inherited types from the sources of what tsc has built', async () => {
    const properties = ['most', 'least', 'step'].map((name) => `<property name="${name}" value="1"/>`).join('');
    const root = writeUnit(`<bean id="limits" class="./src/index.ts#Limits">${properties}</bean>`, {
      'tsconfig.json': JSON.stringify({ compilerOptions: { outDir: 'out', paths: { '@/*': ['./src/*'] } } }),
      'src/index.ts': `export * from './circle.js'; export * from './limits.js';`,
      'src/circle.ts': `export * from './index.js';`,
      'src/limits.ts': `import Parent from '@/base.js'; export class Limits extends Parent { most!: number }`,
      'src/base.ts': 'class Root { step!: number } export default class Base extends Root { least!: number }',
      'src/main.ts': '',
      'out/package.json': '{ "type": "module" }',
      'out/index.js': 'class Root {} class Base extends Root {} export class Limits extends Base {}',
      'out/main.js': `
        import { ProcessingUnit } from '${import.meta.resolve('spaceunit')}';
        const unit = await ProcessingUnit.start(process.argv[2]);
        console.log(JSON.stringify(unit.getBean('limits')));
        await unit.stop();`,
    });
    const { stdout } = await promisify(execFile)(process.execPath, [join(root, 'out/main.js'), root]);
    expect(JSON.parse(stdout)).to.eql({ most: 1, least: 1, step: 1 });
  });
});
