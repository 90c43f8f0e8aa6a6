import { expect } from 'chai';
import { problemsOf, validateUnit } from '../support/unit.ts';
import { ALL_TWEETS, archiver, classes, CORE, HANDLER, poller, SCAN } from './support.ts';

const BASE = `${CORE}${HANDLER}\n`;
const ARCHIVING = `${SCAN}<os-archive:annotation-support/>`;
const TEMPLATE_METHOD = "@EventTemplate all() { return 'Tweet'; }";

const query = (attributes) => archiver(`<os-core:sql-query ${attributes}/>`);
const cassandra = (attributes) => `<os-archive:cassandra-archive-handler hosts="127.0.0.1" ${attributes}/>`;
const mongo = (attributes) => `<os-archive:mongo-archive-handler ${attributes}/>`;

const FIFO = `<os-core:embedded-space id="ordered"><os-core:space-type type-name="Tweet" fifo-support="ALL">
  <os-core:fifo-grouping-property path="user"/></os-core:space-type></os-core:embedded-space>`;

/** Each fault: the XML after BASE, the one diagnostic, the source text that it points at, and any classes. */
const FAULTS = {
  'a where clause that does not parse': [
    query('class-name="Tweet" where="a &lt; 1 AND b ~ 2"'),
    /^error: in the where clause: /,
    '~ 2',
  ],
  'a parameter without a value': [
    query('class-name="Tweet" where="a = ?"'),
    /^error: in the where clause: .*parameter/i,
  ],
  'a query without a type': [query('where=""'), /^error: class-name of <os-core:sql-query> is required/],
  'a missing class': [query('class="Twete" where=""'), /^error: class "Twete" was not found/, 'class="Twete"'],
  'a dotted type that is nowhere': [
    query('class-name="a.B" where=""'),
    /^warning: no class or space-type is named "a.B"/,
  ],
  'an ordered template': [query('class-name="Tweet" where="ORDER BY a"'), /^error: .*cannot have ORDER BY/],
  'two templates': [
    archiver(`${ALL_TWEETS}<os-archive:dynamic-template ref="handler"/>`),
    /^error: .*has two templates: <os-core:sql-query> and <os-archive:dynamic-template>/,
    '<os-archive:dynamic-template',
  ],
  'no template': [archiver(''), /^error: <os-archive:archive-container> has no template/],
  'a listener without a template': [poller('<os-events:listener ref="handler"/>'), /^error: .* has no template/],
  'a provider that is none': [
    archiver('<os-archive:dynamic-template ref="handler"/>'),
    /^error: Recorder provides no dynamic template/,
  ],
  'a misspelt listener method': [
    poller(`${ALL_TWEETS}<os-events:listener><os-events:method-adapter method-name="onEvnt">
      <os-events:delegate ref="handler"/></os-events:method-adapter></os-events:listener>`),
    /^error: Recorder has no method onEvnt\(\)/,
    'method-name=',
  ],
  'a handler that is none': [
    archiver(ALL_TWEETS, 'archive-handler="tx"'),
    /^error: bean "tx" is a TransactionManager, but an archive handler/,
    'archive-handler=',
  ],
  'a linger time beyond the timeout': [
    archiver(`${ALL_TWEETS}<os-archive:tx-support tx-manager="tx" tx-timeout="1"/>`, 'linger-time="2000"'),
    /^error: linger-time must be shorter/,
    'linger-time=',
  ],
  'a bad property of a plain bean': [
    `<bean class="org.openspaces.archive.ArchivePollingContainer" p:template="Tweet"><property name="batchSize" value="0"/></bean>`,
    /^error: batchSize must be a whole number of at least 1, not 0/,
    '<property name="batchSize"',
  ],
  'a bad keyspace': [cassandra('keyspace="a-b"'), /^error: keyspace must be/, 'keyspace='],
  'a bad connection string': [mongo('db="d" uri="http://127.0.0.1"'), /^error: uri must look like/, 'uri='],
  'an unacknowledged write': [
    mongo('uri="mongodb://127.0.0.1/d" write-concern="0"'),
    /^error: write-concern must not be w=0/,
    'write-concern=',
  ],
  'an archive in memory': [
    '<os-archive:sqlite-archive-handler file=":memory:"/>',
    /^error: file must name a file/,
    'file=',
  ],
  "Cassandra's Thrift port": [cassandra('keyspace="k" port="9160"'), /^warning: 9160 is the port/, 'port='],
  'a timeout in milliseconds': [
    '<os-core:distributed-tx-manager default-timeout="5000"/>',
    /^warning: default-timeout is in seconds, so 5000 is 83 minutes/,
    'default-timeout=',
  ],
  'concurrent consumers on a FIFO type': [
    FIFO + archiver(ALL_TWEETS, 'max-concurrent-consumers="2"'),
    /^warning: max-concurrent-consumers is above 1, so Tweet loses its FIFO order/,
    'max-concurrent-consumers=',
  ],
  '@Archive without its switch': [
    SCAN,
    /^warning: Old uses @Archive, which has no effect/,
    '',
    `@Archive export class Old { ${TEMPLATE_METHOD} }`,
  ],
  '@Polling without its switch': [ARCHIVING, /^warning: Old uses @Polling, which/, '', '@Polling export class Old {}'],
  '@Archive with a missing handler': [
    ARCHIVING,
    /^error: there is no bean named "handlr"/,
    '',
    `@Archive({ archiveHandler: 'handlr' }) export class Old { ${TEMPLATE_METHOD} }`,
  ],
  '@Archive without a template': [
    ARCHIVING,
    /^error: @Archive on Old has no template/,
    '',
    '@Archive export class Old {}',
  ],
  '@Archive with two templates': [
    ARCHIVING,
    /^error: Old has more than one template method/,
    '',
    `@Archive export class Old { ${TEMPLATE_METHOD} @DynamicEventTemplate more() {} }`,
  ],
  '@Archive with a misspelt option': [
    ARCHIVING,
    /^error: @Archive on Old has no property "batchSiz"/,
    '',
    `@Archive({ batchSiz: 1 }) export class Old { ${TEMPLATE_METHOD} }`,
  ],
  '@TransactionalEvent in milliseconds': [
    ARCHIVING,
    /^warning: the timeout of @TransactionalEvent is in seconds/,
    '',
    `@Archive @TransactionalEvent({ timeout: 60000 }) export class Old { ${TEMPLATE_METHOD} }`,
  ],
  '@Transactional in milliseconds': [
    `${SCAN}<tx:annotation-driven/>`,
    /^warning: the timeout of @Transactional on Old.save is in seconds/,
    '',
    '@Component export class Old { @Transactional({ timeout: 5000 }) save() {} }',
  ],
  '@Polling without a listener method': [
    `${SCAN}<os-events:annotation-support/>`,
    /^error: Old has no method that receives events/,
    '',
    `@Polling export class Old { ${TEMPLATE_METHOD} }`,
  ],
};

describe('validating spaces, containers and handlers', () => {
  for (const [fault, [xml, expected, pointsAt, code]] of Object.entries(FAULTS)) {
    it(`reports ${fault}`, async () => {
      const diagnostics = await validateUnit(BASE + xml, classes(code));
      const texts = diagnostics.map(({ severity, message }) => `${severity}: ${message}`);
      expect(texts, texts.join('\n')).to.have.length(1);
      expect(texts[0]).to.match(expected);
      const [{ sourceLine, column }] = diagnostics;
      if (pointsAt) expect(sourceLine.substr(column - 1, pointsAt.length)).to.equal(pointsAt);
    });
  }

  it('reports a missing template beside a bad value', async () => {
    const problems = await problemsOf(BASE + archiver('', 'batch-size="0"'), classes());
    expect(problems).to.have.length(2);
    expect(problems[0]).to.include('has no template');
  });

  it('is silent about settings that only resemble a trap', async () => {
    const xml = `${FIFO}${archiver(ALL_TWEETS, 'concurrent-consumers="2" use-fifo-grouping="true"')}
      ${archiver('<os-core:sql-query class-name="Other" where=""/>', 'concurrent-consumers="2"')}
      <os-core:distributed-tx-manager default-timeout="3600"/>`;
    expect(await problemsOf(BASE + xml, classes())).to.eql([]);
  });
});
