import { expect } from 'chai';
import {
  EmbeddedSpace,
  EmbeddedSpaceConfigurer,
  GigaSpace,
  GigaSpaceConfigurer,
  PollingContainer,
  SimpleNotifyContainerConfigurer,
  TaskGrid,
  TransactionManager,
} from 'spaceunit';
import { classes, CORE, HANDLER, SCAN } from '../namespaces/support.ts';
import { validateUnit } from '../support/unit.ts';

describe('a declared option', () => {
  const space = new EmbeddedSpace({ name: 'options' });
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
  ]) {
    it(`is checked by its class: ${message}`, () => expect(create).to.throw(message));
  }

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
