import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { beansXml } from '../support/unit.ts';
import { folderWith, list, onlyProblemOf, problemsOf, valuesOf, withEnvironment } from './units.ts';

const CONFIGURER = 'org.springframework.beans.factory.config.PropertyPlaceholderConfigurer';
const configurer = (inside, className = CONFIGURER) => `<bean class="${className}">${inside}</bean>`;
const inline = (pairs) =>
  `<property name="properties"><props>${Object.entries<string>(pairs)
    .map(([key, value]) => `<prop key="${key}">${value}</prop>`)
    .join('')}</props></property>`;

describe('a placeholder', () => {
  const properties = { a: 'A', which: 'a', indirect: '<${a}>', number: 5, empty: '', odd: '$& #{x} ${' };
  const cases = {
    '${a}-${a}': 'A-A',
    '${number}': '5',
    '${a:unused}': 'A',
    '[${empty:unused}]': '[]',
    '[${unset.key:}]': '[]',
    '${unset.key:mongodb://localhost:27017}': 'mongodb://localhost:27017',
    '${unset.key:{json}}': '{json}',
    '${unset.key:${unset.too:${a}}}': 'A',
    '${a:${unset.key}}': 'A',
    '${${which}}': 'A',
    '${indirect}': '<A>',
    '${odd}': '$& #{x} ${',
    '${:$}{a} ${:#}{a}': '${a} #{a}',
    '$a {a} $': '$a {a} $',
    '${constructor:none}': 'none',
    '${user.name}': userInfo().username,
  };
  for (const [text, expected] of Object.entries(cases)) {
    it(`resolves ${text}`, async () => {
      expect(await valuesOf(list([text]), { properties })).to.eql([expected]);
    });
  }

  it('takes its value from the properties, their file, the environment, the unit and its default, in that order', async () => {
    const keys = [1, 2, 3, 4, 5].map((rank) => `rank.${rank}`);
    const from = (source, count) => Object.fromEntries(keys.slice(0, count).map((key) => [key, source]));
    const propertiesFile = join(folderWith({ given: 'rank.1=file\nrank.2=file' }), 'given');
    const body = configurer(inline(from('unit', 4))) + list(keys.map((key) => `\${${key}:default}`));
    const values = await withEnvironment(from('environment', 3), () =>
      valuesOf(body, { properties: from('properties', 1), propertiesFile }),
    );
    expect(values).to.eql(['properties', 'file', 'environment', 'unit', 'default']);
  });

  it('finds an environment variable under its usual spelling', async () => {
    const variables = { TEST_LOCAL_DC: 'east', TEST_BATCHSIZE: '5', TEST_MAX_ROWS: '6' };
    const body = list(['${test.local-dc}', '${test.batchSize}', '${test.maxRows}']);
    expect(await withEnvironment(variables, () => valuesOf(body))).to.eql(['east', '5', '6']);
  });

  it('works in a boolean attribute, whose value is then checked', async () => {
    const body = '<util:properties location="absent.properties" ignore-resource-not-found="${lenient}"/>';
    expect(await problemsOf(body, { properties: { lenient: ' 1 ' } })).to.eql([]);
    const [problem] = (await problemsOf(body, { properties: { lenient: 'ture' } })).filter(
      ({ column }) => column === 47,
    );
    expect(problem.message).to.equal('"ignore-resource-not-found" must be true or false, not "ture"');
    expect(problem.suggestion).to.equal('Did you mean "true"? The value comes from ${lenient}.');
  });

  it('cannot pass a number off as another placeholder', async () => {
    const body = '<context:property-placeholder ignore-unresolvable="true"/>\n<os-sla:sla number-of-instances="${n}"/>';
    const messages = (await problemsOf(body)).map(({ message }) => message);
    expect(messages).to.include('"number-of-instances" must be a whole number of at least 1, not "${n}"');
  });

  it('is reported for each key without a value, with the near miss and the ways to set it', async () => {
    const problems = await problemsOf(list(['\n  ${db.hots}:${db.port}']), { properties: { 'db.host': 'h' } });
    expect(problems.map(({ message }) => message)).to.eql([
      'the placeholder ${db.hots} has no value',
      'the placeholder ${db.port} has no value',
    ]);
    expect(problems[0]).to.include({ line: 3, column: 3 });
    expect(problems[0].suggestion).to.include('Did you mean ${db.host}?');
    expect(problems[1].suggestion).to.include('-D db.port=').and.include('DB_PORT');
  });

  const chain = (length, value) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`k${index}`, value(`\${k${index + 1}:x}`)]));
  const refused: [string, object, string][] = [
    ['${a}', { a: '${b}', b: '${a}' }, 'the placeholders form a cycle: a -> b -> a'],
    ['${a}', { a: '${b}' }, 'the placeholder ${b}, which ${a} uses, has no value'],
    ['${a', { a: 1 }, 'a placeholder is never closed'],
    ['#{ 1 + 1 }', {}, '#{…} expressions (SpEL) are not supported'],
    ['${k0}', chain(5000, (next) => next), 'placeholders are nested deeper than the limit of 100'],
    ['${k0}', chain(60, (next) => next + next), 'placeholders expand past the limit of 1048576 characters'],
  ];
  for (const [text, given, message] of refused) {
    it(`is refused: ${message}`, async () => {
      expect(await onlyProblemOf(list([text]), { properties: given })).to.include({
        severity: 'error',
        message,
        line: 2,
      });
    });
  }

  it('is plain text in a description', async () => {
    expect(await problemsOf('<description>Set ${unset.key}, never #{this}.</description>')).to.eql([]);
  });

  it('has an expression named in a warning when only the schemas are checked', async () => {
    const problem = await onlyProblemOf('<os-sla:sla number-of-instances="#{1}"/>', { schemaOnly: true });
    expect(problem).to.include({ severity: 'warning', message: '#{…} expressions (SpEL) are not supported' });
  });
});

describe("the unit's own properties", () => {
  const files = { 'one.properties': 'a=1\nb=1', 'conf/two.properties': 'b=2', 'blank.properties': 'a=1 \nb=2\t' };
  const unit = (body) => ({ ...files, 'pu.xml': beansXml(`${body}\n${list(['${a}', '${b}'])}`) });
  const located = '<property name="location" value="one.properties"/>';

  const forms = {
    'context:property-placeholder':
      '<context:property-placeholder location="classpath:one.properties, conf/two.properties"/>',
    'a pattern': '<context:property-placeholder location="one.properties,classpath*:**/tw*.properties"/>',
    'a file: URL with a placeholder':
      '<context:property-placeholder location="/one.properties,file:${folder:conf}/two.properties"/>',
    'an optional file':
      '<context:property-placeholder location="one.properties,no.properties,conf/two.properties" ignore-resource-not-found="true"/>',
    'properties-ref': `<context:property-placeholder properties-ref="p"/>
      <util:properties id="p" location="one.properties" local-override="true"><prop key="b">2</prop></util:properties>`,
    'trim-values': '<context:property-placeholder location="blank.properties" trim-values="true"/>',
    'inline props': configurer(inline({ a: ' 1 ', b: 2, unused: '${never.set}' })),
    'inline text': configurer('<property name="properties"><value>\n  a=1\n  b=2\n</value></property>'),
    'a list of locations': configurer(
      '<property name="locations"><list><value>one.properties</value><value>\n classpath:/conf/two.properties\n</value></list></property>',
      'org.springframework.context.support.PropertySourcesPlaceholderConfigurer',
    ),
    'a file over inline values': configurer(
      `<property name="location"><value>conf/two.properties</value></property>${inline({ a: 1, b: 0 })}`,
    ),
    localOverride: configurer(`${located}${inline({ b: 2 })}<property name="localOverride" value="true"/>`),
    'p: shortcuts': `<bean class="${CONFIGURER}" p:locations="one.properties,conf/two.properties" p:systemPropertiesModeName="SYSTEM_PROPERTIES_MODE_OVERRIDE"/>`,
    'a PropertiesFactoryBean': `${configurer('<property name="properties" ref="p"/>')}
      <bean id="p" class="org.springframework.beans.factory.config.PropertiesFactoryBean">${inline({ a: 1, b: 2 })}</bean>`,
    'the first of two configurers': configurer(inline({ b: 2 })) + configurer(located),
    'the lower order': configurer(located) + configurer(`${inline({ b: 2 })}<property name="order" value="1"/>`),
    "a location in an earlier configurer's value": `${configurer(inline({ b: 2, file: 'one' }))}<context:property-placeholder location="\${file}.properties"/>`,
  };
  for (const [title, body] of Object.entries(forms)) {
    it(`come from ${title}`, async () => {
      expect(await valuesOf(unit(body))).to.eql(['1', '2']);
    });
  }

  it('are there for a bean that depends on their configurer', async () => {
    const body = `<bean id="settings" class="${CONFIGURER}"/><util:list id="other"/>
      <bean class="./a.js" depends-on="settings, other"/>`;
    expect(await problemsOf({ 'pu.xml': beansXml(body), 'a.js': 'export default class A {}' })).to.eql([]);
  });

  it('may leave an unset placeholder in the text', async () => {
    const body = `<context:property-placeholder ignore-unresolvable="true"/>${list(['${unset.key} ${other.key:x}'])}`;
    expect(await valuesOf(body)).to.eql(['${unset.key} x']);
  });

  const mistakes: [string, string, string, string?][] = [
    [
      '<context:property-placeholder location="on.properties"/>',
      'error',
      'on.properties does not exist',
      'one.properties',
    ],
    [
      '<context:property-placeholder location="one.properties" file-encoding="Klingon"/>',
      'error',
      'unknown encoding "Klingon"',
    ],
    ['<context:property-placeholder properties-ref="absent"/>', 'error', 'no bean is named "absent"'],
    [configurer('<property name="locaton" value="x"/>'), 'error', 'has no property "locaton"', '"location"'],
    [configurer('<property name="localOverride" value="perhaps"/>'), 'error', '"localOverride" must be true or false'],
    [configurer('<property name="placeholderPrefix" value="%{"/>'), 'error', '"placeholderPrefix" is not implemented'],
    [configurer('<property name="properties"><bean class="Vault"/></property>'), 'error', 'before any bean exists'],
    [configurer(inline({ a: '#{1}' })), 'error', '(SpEL) are not supported'],
    ['<context:property-placeholder system-properties-mode="NEVER"/>', 'warning', 'the environment always win'],
  ];
  for (const [body, severity, message, suggestion] of mistakes) {
    it(`get the ${severity}: ${message}`, async () => {
      const problem = await onlyProblemOf({ ...files, 'pu.xml': beansXml(body) });
      expect(problem).to.include({ severity, line: 2 });
      expect(problem.message).to.include(message);
      if (suggestion) expect(problem.suggestion).to.include(suggestion);
    });
  }
});
