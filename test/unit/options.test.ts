import { expect } from 'chai';
import {
  EmbeddedSpace,
  EmbeddedSpaceConfigurer,
  GigaSpace,
  GigaSpaceConfigurer,
  PollingContainer,
  SimpleNotifyContainerConfigurer,
  SpaceDocument,
  TaskGrid,
  TransactionManager,
} from 'spaceunit';
import { classes, CORE, failureOf, HANDLER, SCAN } from '../namespaces/support.ts';
import { recordingLogger, validateUnit } from '../support/unit.ts';

describe('a declared option', () => {
  const space = new EmbeddedSpace({ name: 'options', logger: recordingLogger() });
  const container = (more) =>
    new PollingContainer({ gigaSpace: new GigaSpace({ space }), template: 'Job', listener() {}, ...more });
  after(() => space.destroy());

  for (const [create, message] of [
    [() => container({ bacthSize: 2 }), 'bacthSize is no option. Did you mean "batchSize"?'],
    [() => container({ batchSize: 0 }), 'batchSize must be a whole number of at least 1, not 0'],
    [() => container({ autoStart: 'no' }), "autoStart must be true or false, not 'no'"],
    [() => container({ receive: 'peek' }), 'receive must be one of take, read, exclusive-read, not "peek"'],
    [() => container({ gigaSpace: space }), 'gigaSpace must be a GigaSpace'],
    [() => container({ transactionManager: {} }), 'transactionManager must be a transaction manager'],
    [() => container({ listener: null }), 'listener is required'],
    [() => new EmbeddedSpace({ name: 'a', partitions: 1025 }), 'partitions must be at most 1024, not 1025'],
    [() => new EmbeddedSpace({ name: 'a', types: 'Job' }), "types must be an array, not 'Job'"],
    [() => new TaskGrid({ secret: 1234 }), 'secret must be text, not a value of type number'],
    [() => new TransactionManager({ defaultTimeout: 0 }), 'defaultTimeout must be more than 0 seconds'],
  ] as const) {
    it(`is checked by its class: ${message}`, () => expect(create).to.throw(message));
  }

  for (const [call, more, name] of [
    ['take', ['Job'], 'isolation'],
    ['take', ['Job'], 'max'],
    ['takeMultiple', ['Job'], 'exclusive'],
    ['takeById', ['Job', 1], 'fifo'],
    ['read', ['Job'], 'max'],
    ['readByIds', ['Job', [1]], 'max'],
    ['count', ['Job'], 'timeout'],
    ['count', ['Job'], 'max'],
    ['aggregate', ['Job', { all: { count: '*' } }], 'max'],
    ['clear', ['Job'], 'max'],
  ] as const) {
    it(`of another call is refused: ${name} on ${call}`, async () => {
      const gigaSpace = new GigaSpace({ space });
      await gigaSpace.write(new SpaceDocument('Job', { id: 1 }));
      const error = await failureOf(gigaSpace[call](...more, { [name]: 1 }));
      expect(error.message).to.match(new RegExp(`^${name} is no option|clear.*has none`));
      expect(await gigaSpace.count('Job')).to.equal(1);
    });
  }

  for (const [code, message] of [
    ['@Archive({ batchsize: 1 })', '@Archive on Old has no property "batchsize". Did you mean "batchSize"?'],
    [
      '@Archive @TransactionalEvent({ timout: 1 })',
      '@TransactionalEvent on Old: timout is no option. Did you mean "timeout"?',
    ],
  ]) {
    it(`of a decorator is refused with its near miss: ${code}`, async () => {
      const files = classes(`${code} export class Old { @EventTemplate all() { return 'Tweet'; } }`);
      const problems = await validateUnit(`${CORE}${HANDLER}${SCAN}<os-archive:annotation-support/>`, files);
      expect(problems.map(({ message }) => message)).to.eql([message]);
    });
  }

  it('of @GigaSpaceContext is refused with its near miss', async () => {
    const files = classes(`@Component export class User { @GigaSpaceContext({ nam: 'gigaSpace' }) space; }`);
    const [{ message }] = await validateUnit(`${CORE}${SCAN}<os-core:giga-space-context/>`, files);
    expect(message).to.equal('@GigaSpaceContext on User: nam is no option. Did you mean "name"?');
  });

  it('has its default when it is null or undefined', () => {
    const timeouts = [null, undefined].map(
      (defaultTimeout) => new TransactionManager({ defaultTimeout }).defaultTimeout,
    );
    expect(timeouts).to.eql([90, 90]);
  });

  it('is a method of the configurer, where a flag without a value is true', async () => {
    const own = new EmbeddedSpaceConfigurer('configured').capacity(5);
    const gigaSpace = await new GigaSpaceConfigurer(own).clustered().create();
    const notifier = await new SimpleNotifyContainerConfigurer(gigaSpace)
      .template('Job')
      .listener(() => {})
      .autoStart(false)
      .create();
    expect([gigaSpace.clustered, notifier.autoStart]).to.eql([true, false]);
    expect(() => own.capacity(6)).to.throw('capacity cannot be set after create()');
    await own.destroy();
  });

  it('is checked by validate in a plain bean and in a decorator, and every fault is reported', async () => {
    const xml = `${CORE}${HANDLER}${SCAN}<os-archive:annotation-support/>
      <bean class="spaceunit#TaskGrid">
        <property name="attempts" value="0"/>
        <property name="nodeTimeout" value="-5"/>
      </bean>`;
    const code = `@Archive({ maxAttempts: 0.5 }) export class Old { @EventTemplate all() { return 'Tweet'; } }`;
    expect((await validateUnit(xml, classes(code))).map(({ message }) => message)).to.have.members([
      'attempts must be a whole number of at least 1, not 0',
      'nodeTimeout must be a number that is not negative, not -5',
      'maxAttempts must be a whole number of at least 1, not 0.5',
    ]);
  });
});
