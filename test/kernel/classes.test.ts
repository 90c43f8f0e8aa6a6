import { basename } from 'node:path';
import { expect } from 'chai';
import { beansXml, problemsOf, startUnit, stopUnits, validateUnit } from '../support/unit.js';

const found = (declaration) => `${declaration} { found = true; }`;

describe('finding classes', () => {
  afterEach(stopUnits);

  const cases: [string, object][] = [
    ['./filters.ts#Expired', { 'filters.ts': found('export class Expired') }],
    ['./lib/filters.js', { 'lib/filters.ts': found('export default class') }],
    ['com.mycompany.Expired', { 'com/mycompany/Expired.ts': found('export class Expired') }],
    ['com.mycompany.Default', { 'src/com/mycompany/Default.mjs': found('export default class') }],
    ['com.mycompany.Outer$Inner', { 'com/mycompany/Outer.ts': found('export class Inner') }],
    ['org.openspaces.example.Feeder', { 'org/openspaces/example/Feeder.ts': found('export class Feeder') }],
    ['Expired', { 'a/b.ts': found('export class Expired'), 'index.ts': "export { Expired } from './a/b';" }],
    ['Modern', { 'package.json': '{ "type": "commonjs" }', 'modern.js': found('export class Modern') }],
    [
      './index.ts#Both',
      {
        'a.ts': `export interface Shape {}\nexport interface Both {}\n${found('export class Both')}`,
        'index.ts': "export { Both, Shape } from './a';",
      },
    ],
    ['Old', { 'old.cjs': `${found('class Old')}\nmodule.exports = { Old };` }],
    ['Marked', { 'marked.ts': `\uFEFF// é 😀\r\n${found('export class Marked')}\r\n` }],
    [
      'some-package#Name',
      {
        'node_modules/some-package/package.json': '{ "type": "module", "exports": "./main.js" }',
        'node_modules/some-package/main.js': found('export class Name'),
      },
    ],
  ];
  for (const [name, files] of cases) {
    it(`resolves ${name}`, async () => {
      const unit = await startUnit(`<bean id="a" class="${name}"/>`, files);
      expect(unit.getBean('a').found).to.equal(true);
    });
  }

  it('starts from the folder above META-INF', async () => {
    const unit = await startUnit(undefined, {
      'META-INF/spring/pu.xml': beansXml('<bean id="a" class="./a.ts#A"/>'),
      'a.ts': found('export class A'),
    });
    expect(unit.getBean('a').found).to.equal(true);
  });

  it('runs no module but the one that exports the class', async () => {
    const unit = await startUnit('<bean id="a" class="A"/>', {
      'a.ts': found('export class A'),
      'main.ts': "throw new Error('ran');",
    });
    expect(unit.getBean('a').found).to.equal(true);
  });

  it('says what is missing, and what was probably meant', async () => {
    const files = {
      'com/acme/Filter.ts': 'export class Filter {}\nclass Hidden {}\nexport const limit = 1;',
      'one.ts': 'export class Twin {}',
      'two.ts': 'export class Twin {}',
    };
    const names = [
      'Fliter',
      'com.acme.Fliter',
      './one.ts#Twni',
      './one.ts',
      './onw.ts#Twin',
      'Hidden',
      'Twin',
      'limit',
    ];
    expect(await problemsOf(names.map((name) => `<bean class="${name}"/>`).join('\n'), files)).to.eql([
      '2: error: class "Fliter" was not found: no module of the unit exports it | Did you mean "Filter"?',
      '3: error: class "com.acme.Fliter" was not found | Did you mean "com.acme.Filter"?',
      '4: error: ./one.ts has no export named "Twni" | Did you mean "Twin"?',
      '5: error: ./one.ts has no default export | It exports Twin.',
      '6: error: the file ./onw.ts does not exist in the unit | Did you mean "./one.ts"?',
      '7: error: class "Hidden" was not found: no module of the unit exports it | Export it from com/acme/Filter.ts.',
      '8: error: class "Twin" is ambiguous: it is exported by one.ts, two.ts | Name the file, as in "./one.ts#Twin".',
      '9: error: "limit" is not a class',
    ]);
  });

  it('names a package that is not installed', async () => {
    const [problem] = await problemsOf('<bean class="not-installed#Name"/>');
    expect(problem).to.include('2: error: the package "not-installed" cannot be loaded');
  });

  const faults = {
    'a syntax error in TypeScript': { 'bad.ts': 'export class A {\n  size: = 1;\n}' },
    'a syntax error in JavaScript': { 'bad.mjs': 'export class A {\n  size = = 1;\n}' },
    'a syntax error in an import': { 'a.ts': "import './bad';\nexport class A {}", 'bad.ts': '\nconst size = = 1;' },
    'a decorator on a private member': {
      'bad.ts': "import { Value } from 'spaceunit';\nexport class A { @Value('1') #size = 0; }",
    },
    'a decorator on a static member': {
      'bad.ts': "import { Value } from 'spaceunit';\nexport class A { @Value('1') static size = 0; }",
    },
    'an error while a module runs': { 'bad.ts': "interface Gone {}\nthrow new Error('size');\nexport class A {}" },
  };
  for (const [title, files] of Object.entries(faults)) {
    it(`points at ${title}, once and without a stack trace`, async () => {
      const diagnostics = await validateUnit('<bean id="a" class="A"/><bean class="A" depends-on="a"/>', files);
      expect(diagnostics).to.have.length(1);
      const [{ file, line, sourceLine, message }] = diagnostics;
      expect([basename(file).split('.')[0], line]).to.eql(['bad', 2]);
      expect(sourceLine).to.include('size');
      expect(message).to.include('cannot be loaded').and.not.include('\n');
    });
  }
});
