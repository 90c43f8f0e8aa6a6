import { expect } from 'chai';
import { beansXml } from '../support/unit.ts';
import { onlyProblemOf, problemsOf } from './units.ts';

const schemaOnly = { schemaOnly: true };
const container = (inside, attributes = '') =>
  `<os-archive:archive-container giga-space="g" ${attributes}>${inside}</os-archive:archive-container>`;

describe('a mistake against the schemas', () => {
  // What is wrong; a body in which ‸ marks the place to report; the message; the suggestion.
  const mistakes: [string, string, string, string][] = [
    [
      'a misspelt element',
      '‸<os-core:giga-spce space="s"/>',
      'unknown element <os-core:giga-spce>',
      'Did you mean <os-core:giga-space>?',
    ],
    [
      'an element like no other',
      '<bean class="A">‸<whatever/></bean>',
      'unknown element <whatever>',
      '<constructor-arg>, <property>',
    ],
    ['a forgotten prefix', '‸<embedded-space id="s"/>', 'unknown element <embedded-space>', '<os-core:embedded-space>'],
    [
      'the wrong prefix',
      container('‸<os-events:tx-support tx-manager="t"/>'),
      'unknown element <os-events:tx-support>',
      '<os-archive:tx-support>',
    ],
    [
      'an element in the wrong parent',
      '‸<property name="a" value="1"/>',
      '<property> is not allowed inside <beans>',
      'It belongs inside <bean>.',
    ],
    [
      'a misspelt required child',
      '<os-events:method-adapter method-name="m">‸<os-events:delegat ref="a"/></os-events:method-adapter>',
      'unknown element <os-events:delegat>',
      '<os-events:delegate>',
    ],
    [
      'a misspelt attribute',
      container('', '\n  ‸batchSize="5"'),
      '<os-archive:archive-container> has no attribute "batchSize"',
      'Did you mean "batch-size"?',
    ],
    [
      'a misspelt required attribute',
      '<os-core:giga-space ‸spac="s"/>',
      '<os-core:giga-space> has no attribute "spac"',
      '"space"',
    ],
    [
      "a child's attribute",
      container('', '‸tx-manager="t"'),
      '<os-archive:archive-container> has no attribute "tx-manager"',
      'It belongs on <os-archive:tx-support>.',
    ],
    [
      'an attribute named like a JavaScript member',
      '<alias name="a" alias="b" ‸__proto__="x"/>',
      '<alias> has no attribute "__proto__"',
      'name or alias',
    ],
    [
      'a shortcut outside a bean',
      '<os-core:giga-space ‸p:space="s"/>',
      '<os-core:giga-space> has no attribute "p:space"',
      '"space"',
    ],
    [
      'a missing attribute',
      '‸<os-core:giga-space id="g"/>',
      '<os-core:giga-space> needs the attribute "space"',
      'Add space="…".',
    ],
    [
      'a missing child',
      '‸<os-events:annotation-adapter/>',
      '<os-events:annotation-adapter> is incomplete',
      'Add <os-events:delegate>',
    ],
    [
      'a word for a number',
      container('', '‸batch-size="many"'),
      '"batch-size" must be a whole number of at least 1, not "many"',
      'The most entries',
    ],
    [
      'a number out of range',
      container('', '‸concurrent-consumers="0"'),
      '"concurrent-consumers" must be a whole number of at least 1, not "0"',
      'consumers',
    ],
    [
      'a misspelt boolean',
      container('', '‸auto-start="flase"'),
      '"auto-start" must be true or false, not "flase"',
      'Did you mean "false"?',
    ],
    [
      'a misspelt choice',
      '<bean class="A" ‸scope="protoype"/>',
      '"scope" must be singleton or prototype, not "protoype"',
      '"prototype"',
    ],
    ['an empty name', '<bean ‸class=" "/>', '"class" must not be empty', 'The class'],
    [
      'a child given twice',
      container('<os-core:template ref="a"/>\n‸<os-core:template ref="b"/>'),
      '<os-archive:archive-container> can hold only one <os-core:template>',
      'line 2',
    ],
    [
      'two values',
      '<bean class="A"><property name="a"><null/>‸<ref bean="b"/></property></bean>',
      '<property> cannot hold <ref> after <null>',
      'Remove one',
    ],
    [
      'children out of order',
      '<os-core:space-type type-name="T"><os-core:routing property="r"/>‸<os-core:id property="i"/></os-core:space-type>',
      '<os-core:id> is out of order',
      'before <os-core:routing>',
    ],
    [
      'text for a value',
      '<bean class="A"><property name="a">\n ‸text</property></bean>',
      'text is not allowed inside <property>',
      'value="…"',
    ],
    [
      'stray text between beans',
      '<bean class="A"/>\n<bean class="B"></bean> <!-- c -->\n ‸-->\n<bean class="C"/>',
      'text is not allowed inside <beans>',
      'Remove it.',
    ],
    [
      'an unsupported namespace',
      '‸<aop:config xmlns:aop="http://www.springframework.org/schema/aop"><aop:x/></aop:config>',
      '<aop:config> is in the namespace http://www.springframework.org/schema/aop, which is not supported',
      'Spring AOP stays out',
    ],
    [
      'a misspelt namespace',
      '<beans ‸xmlns:o="http://www.openspaces.org/schema/cor"><o:embedded-space id="a"/><o:embedded-space id="b"/></beans>',
      'unknown namespace http://www.openspaces.org/schema/cor',
      'Did you mean http://www.openspaces.org/schema/core?',
    ],
    [
      'https in a namespace',
      '<l:list ‸xmlns:l="https://www.springframework.org/schema/util"/>',
      'unknown namespace https://www.springframework.org/schema/util',
      'http://www.springframework.org/schema/util',
    ],
    [
      'a version in a namespace',
      '<o:sla ‸xmlns:o="http://www.openspaces.org/schema/16.0/sla"/>',
      'unknown namespace http://www.openspaces.org/schema/16.0/sla',
      'schema/sla',
    ],
  ];

  for (const [title, marked, message, suggestion] of mistakes) {
    it(`names ${title} at its place`, async () => {
      const before = marked.slice(0, marked.indexOf('‸')).split('\n');
      const body = marked.replace('‸', '');
      const problem = await onlyProblemOf(body, schemaOnly);
      expect(problem).to.include({
        severity: 'error',
        message,
        line: before.length + 1,
        column: before.at(-1)!.length + 1,
        sourceLine: body.split('\n')[before.length - 1],
      });
      expect(problem.suggestion).to.include(suggestion);
    });
  }

  it('says what to write for each <constructor>', async () => {
    const problems = await problemsOf(
      `<bean class="com.j_spaces.core.client.SQLQuery">
        <constructor index="0" value="Tweet"/>
        <constructor index="0" value="processed = true"/>
      </bean>`,
      schemaOnly,
    );
    expect(problems.map(({ line }) => line)).to.eql([3, 4]);
    expect(problems[0].suggestion).to.include('<constructor-arg index="0"');
    expect(problems[1].suggestion).to.include('<constructor-arg index="1"');
  });

  it('hides no later mistake, and all come in the order of the file', async () => {
    const problems = await problemsOf(
      `<bean class="A" scope="x"/>
      <nonsense/>
      <bean class="A">
        <propety name="a" valu="1"/>
        <property name="b"><null/>
          <null/>
          <list><value/></list>
        </property>
        <property/>
      </bean>
      <os-sla:sla><os-sla:monitors/>
        <os-sla:requirements/>
        <os-sla:instance-SLAs><os-sla:instance-SLA instance-id="first"/></os-sla:instance-SLAs>
      </os-sla:sla>`,
      schemaOnly,
    );
    expect(problems.map(({ line }) => line)).to.eql([2, 3, 5, 5, 7, 8, 10, 13, 14]);
  });

  it('is placed correctly far down a long file', async () => {
    const filler = '<bean class="A"/>\n'.repeat(1000) + '\n'.repeat(70_000);
    expect(await onlyProblemOf(`${filler}<bean class="A" scope="x"/>`, schemaOnly)).to.include({
      line: 71_002,
      column: 17,
    });
  });

  it('includes a root without a namespace, after which the rest is still checked', async () => {
    const problems = await problemsOf({ 'pu.xml': '<beans>\n<bean clas="A"/>\n</beans>' }, schemaOnly);
    expect(problems.map(({ message }) => message)).to.eql([
      '<beans> has no namespace',
      '<bean> has no attribute "clas"',
    ]);
  });

  it('includes another root', async () => {
    expect(await onlyProblemOf({ 'pu.xml': '<project/>' })).to.include({ message: 'the root element is <project>' });
  });
});

describe('the schemas', () => {
  it('admit a namespace that is declared but unused, and any schemaLocation', async () => {
    const attributes = `xmlns:mvc="http://www.springframework.org/schema/mvc"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:schemaLocation="http://www.springframework.org/schema/beans no/such/file.xsd"`;
    expect(await problemsOf({ 'pu.xml': beansXml('', attributes) })).to.eql([]);
  });

  it("admit the forms that the original's manual shows", async () => {
    const body = `<os-core:distributed-tx-manager id="t" space="space"/>
      <os-core:giga-space id="g" space="space" tx-manager="t" tx-timeout="120"/>
      <os-archive:cassandra-archive-handler giga-space="g" hosts="h" keyspace="k"/>
      <archive-cassandra:cassandra-archive-handler giga-space="g" hosts="h" keyspace="k"/>
      ${container('<os-archive:tx-support tx-manager="t"/><os-core:template ref="f"/>', 'useFifoGrouping="true"')}
      ${container('<os-core:template ref="f"/><os-archive:tx-support tx-manager="t"/>')}`;
    expect(await problemsOf(body, schemaOnly)).to.eql([]);
  });

  it('need no placeholder values, imported files or classes when checked alone', async () => {
    const body = `<import resource="absent.xml"/><context:property-placeholder location="absent.properties"/>
      <bean class="Absent"/>${container('', 'batch-size="${size}" auto-start="${start}"')}`;
    expect(await problemsOf(body, schemaOnly)).to.eql([]);
  });
});
