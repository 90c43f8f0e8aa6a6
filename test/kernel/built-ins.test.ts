import { join } from 'node:path';
import { expect } from 'chai';
import { option } from '#dist/common/declaration.js';
import { OptionError, wholeNumber } from '#dist/common/options.js';
import { builtIn, ignored, unsupported } from '#dist/namespaces/built-in.js';
import { STANDARD_NAMESPACES } from '#dist/namespaces/standard-namespaces.js';
import { problemsOf, startFailure, startUnit, stopUnits } from '../support/unit.js';

/** Passes what it is fed on to the next, a turn of the event loop later. */
class Relay {
  static phases = [];
  taken = 0;
  work = Promise.resolve();
  constructor(readonly options) {
    wholeNumber('batchSize', options.batchSize ?? 1, 1);
  }
  feed(hops) {
    this.taken++;
    this.work = new Promise(setImmediate).then(() => hops > 0 && this.next.feed(hops - 1));
  }
}

const note = (phase) => (relay) => void Relay.phases.push(`${phase} ${relay.options.name}`);

const relay = builtIn({
  classNames: ['test.RelayFactoryBean'],
  type: Relay,
  constructorArgs: ['name'],
  options: {
    name: option.text().required(),
    batchSize: option.integer({ min: 0 }),
    file: option.path(),
    sink: option.implementing('a sink', 'accept'),
    after: option.object(),
    logger: option.logger(),
  },
  aliases: { size: 'batchSize' },
  autowired: ['sink'],
  unimplemented: { groups: ignored(), security: unsupported() },
  check(options) {
    if (options.constants().name === 'taken') throw new OptionError('name', 'is taken');
  },
  lifecycle: {
    init: note('init'),
    start: note('start'),
    stop: note('stop'),
    destroy: note('destroy'),
    idle: (bean) => bean.work,
    activity: (bean) => bean.taken,
  },
});

const files = { 'sink.ts': 'export class Sink { accept() {} }' };
const bean = (name, attributes = '') =>
  `<bean id="${name}" class="test.RelayFactoryBean" c:_0="${name}" ${attributes}/>`;

describe('a built-in class', () => {
  before(() => STANDARD_NAMESPACES.push({ uri: 'urn:relay', elements: {}, builtIns: [relay] }));
  after(() => STANDARD_NAMESPACES.pop());
  afterEach(stopUnits);

  it('gets one options object, with the single candidate for a bean that is not named', async () => {
    const unit = await startUnit(`${bean('a', 'p:size="5" p:file="x.db"')}<bean id="only" class="Sink"/>`, files);
    const { logger, ...options } = unit.getBean('a').options;
    expect(options).to.eql({ name: 'a', batchSize: 5, file: join(unit.root, 'x.db'), sink: unit.getBean('only') });
    expect(logger.lines).to.equal(unit.log);
  });

  it('has an option that its constructor refuses reported where that is set', async () => {
    const error = await startFailure(
      '<bean class="test.RelayFactoryBean" c:_0="a">\n<property name="size" value="0"/></bean>',
    );
    expect(error.diagnostics[0]).to.include({ line: 3, message: 'size must be a whole number of at least 1, not 0' });
  });

  it('is checked without being made', async () => {
    const xml = [
      '<bean class="test.RelayFactoryBean"/>',
      bean('taken'),
      bean('a', 'p:batchSise="1" p:sink-ref="s1"'),
      bean('b', 'p:sink-ref="a"'),
      bean('c', 'p:groups="x" p:sink-ref="s1"') + bean('d', 'p:groups="y" p:sink-ref="s1"'),
      bean('e', 'p:security="on" p:sink-ref="s1"'),
      '<bean id="s1" class="Sink"/>',
    ];
    expect(await problemsOf(xml.join('\n'), files)).to.eql([
      '2: error: RelayFactoryBean needs name',
      '3: error: name is taken',
      '4: error: RelayFactoryBean has no property "batchSise" | Did you mean "batchSize"?',
      '5: error: bean "a" is a Relay, but a sink (with the method accept) is needed here | Did you mean "s1"?',
      '6: warning: groups has no effect: it only tunes a JVM or its discovery',
      '7: error: security is not supported | Remove it if the unit can do without it.',
    ]);
  });

  it('starts after all are initialised, and stops before any is destroyed', async () => {
    Relay.phases = [];
    await (await startUnit(bean('a', 'p:after-ref="b"') + bean('b'))).stop();
    expect(Relay.phases.join()).to.equal('init b,init a,start b,start a,stop a,stop b,destroy a,destroy b');
  });

  it('is stopped and destroyed also as a prototype', async () => {
    const unit = await startUnit(bean('a', 'scope="prototype"'));
    Relay.phases = [];
    unit.getBean('a');
    await unit.stop();
    expect(Relay.phases.join()).to.equal('init a,start a,stop a,destroy a');
  });

  it('keeps the unit from being idle while work passes from one bean to another', async () => {
    const unit = await startUnit(bean('a') + bean('b'));
    const [a, b] = [unit.getBean('a'), unit.getBean('b')];
    [a.next, b.next] = [b, a];
    a.feed(9);
    await unit.idle();
    expect([a.taken, b.taken]).to.eql([5, 5]);
  });
});
