import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { beansXml } from '../support/unit.ts';
import { folderWith, list, onlyProblemOf, problemsOf, valuesOf, withEnvironment } from './units.ts';

const importing = (...resources) => resources.map((resource) => `<import resource="${resource}"/>`).join('\n');

describe('an import', () => {
  const imported = beansXml(list(['found']));

  const locations = ['leaf.xml', '/leaf.xml', '../conf/leaf.xml', '..\\conf\\leaf.xml', 'l*.xml', '${part:leaf}.xml'];
  const fromRoot = [
    'classpath:conf/leaf.xml',
    'classpath:/conf/leaf.xml',
    'classpath*:**/leaf.xml',
    'file:conf/leaf.xml',
  ];
  for (const resource of [...locations, ...fromRoot]) {
    it(`finds ${resource}`, async () => {
      const files = {
        'pu.xml': beansXml(importing('conf/middle.xml')),
        'conf/middle.xml': beansXml(importing(resource)),
        'conf/leaf.xml': imported,
      };
      expect(await valuesOf(files)).to.eql(['found']);
    });
  }

  it('finds an absolute path, a file: URL and a pattern in one', async () => {
    const folder = folderWith({ '[a] (b)/leaf.xml': imported });
    const path = join(folder, '[a] (b)', 'leaf.xml');
    for (const resource of [path, pathToFileURL(path).href, `file:${path.replace('leaf', '*')}`]) {
      expect(await valuesOf(importing(resource))).to.eql(['found']);
    }
  });

  it('reads a file once, however it is reached, and a pattern passes over the importing file', async () => {
    const files = {
      'pu.xml': beansXml(importing('a.xml', '*.xml')),
      'a.xml': beansXml(importing('b.xml')),
      'b.xml': imported,
    };
    expect(await problemsOf(files)).to.eql([]);
    expect(await valuesOf(files)).to.eql(['found']);
  });

  it('shares placeholder values between the files', async () => {
    const files = {
      'pu.xml': beansXml(list(['${a}']) + importing('values.xml')),
      'values.xml': beansXml('<context:property-placeholder location="a.properties"/>'),
      'a.properties': 'a=1',
    };
    expect(await valuesOf(files)).to.eql(['1']);
  });

  it('reports a mistake in the file that holds it, and goes on after a broken file', async () => {
    const problems = await problemsOf({
      'pu.xml': beansXml(importing('broken.xml', 'conf/b.xml')),
      'broken.xml': beansXml('<bean'),
      'conf/b.xml': beansXml('\n<util:lst/>'),
    });
    expect(problems.map(({ file, line }) => `${file}:${line}`)).to.eql(['broken.xml:3', 'conf/b.xml:3']);
  });

  it('names a missing file and its near miss', async () => {
    const problem = await onlyProblemOf({ 'pu.xml': beansXml(importing('spaces.xml')), 'space.xml': imported });
    expect(problem).to.include({
      line: 2,
      message: 'spaces.xml does not exist',
      suggestion: 'Did you mean space.xml?',
    });
  });

  it('warns of a pattern that matches nothing', async () => {
    const problem = await onlyProblemOf(importing('classpath*:conf/*.xml'));
    expect(problem).to.include({ severity: 'warning', message: 'no file matches conf/*.xml' });
  });

  it('refuses a folder, and a location that is no file', async () => {
    expect((await onlyProblemOf({ 'pu.xml': beansXml(importing('a')), 'a/b': '' })).message).to.equal(
      'a is not a file',
    );
    expect((await onlyProblemOf(importing('jar:a.jar!/a.xml'))).message).to.equal(
      'a location cannot start with "jar:"',
    );
  });

  it('refuses a cycle, with its path', async () => {
    const files = {
      'pu.xml': beansXml(importing('a.xml')),
      'a.xml': beansXml(importing('b.xml')),
      'b.xml': beansXml(importing('a.xml')),
    };
    expect(await onlyProblemOf(files)).to.include({
      file: 'b.xml',
      line: 2,
      message: 'the imports form a cycle: a.xml -> b.xml -> a.xml',
    });
  });

  it('refuses a chain of more than 100', async () => {
    const chain = Array.from({ length: 110 }, (_, index) => [`${index}.xml`, beansXml(importing(`${index + 1}.xml`))]);
    const problem = await onlyProblemOf({ 'pu.xml': beansXml(importing('0.xml')), ...Object.fromEntries(chain) });
    expect(problem.message).to.equal('imports are nested deeper than the limit of 100');
  });
});

describe('a profile', () => {
  const body = `<beans profile="default">${list(['default'])}</beans>
    <beans profile="dev, test">${list(['dev or test'])}</beans>
    <beans profile="prod">
      <beans profile="eu">${list(['prod in eu'])}</beans>
      <beans profile="!eu">${list(['prod elsewhere'])}</beans>
    </beans>`;
  const cases = { '': 'default', test: 'dev or test', 'eu,prod': 'prod in eu', prod: 'prod elsewhere' };
  for (const [active, expected] of Object.entries(cases)) {
    it(`chooses "${expected}" for "${active}"`, async () => {
      expect(await valuesOf(body, { properties: { 'spring.profiles.active': active } })).to.eql([expected]);
    });
  }

  it('is also set by the environment', async () => {
    expect(await withEnvironment({ SPRING_PROFILES_ACTIVE: 'dev' }, () => valuesOf(body))).to.eql(['dev or test']);
  });

  it('that is inactive needs no files or values, but must fit the schemas', async () => {
    const inactive = `<beans profile="prod">${importing('absent.xml')}${list(['${unset.key}'])}
      <context:property-placeholder location="absent.properties"/>
      <bean class="Absent" scope="wrong"/></beans>`;
    expect(await onlyProblemOf(inactive)).to.include({ line: 4 });
  });

  it('cannot be an expression', async () => {
    const problem = await onlyProblemOf('<beans profile="a &amp; b"/>');
    expect(problem.message).to.equal('profile expressions are not supported');
  });
});
