import { expect } from 'chai';
import { classes, CORE, feed, HANDLER, SCAN, tweet } from '../namespaces/support.ts';
import { startUnit, stopUnits, validateUnit } from '../support/unit.ts';

const BEANS = `${CORE}${HANDLER}${SCAN}<os-events:annotation-support/><os-archive:annotation-support/>`;

const WORKER = `
  @Polling
  export class Worker {
    errors = [];
    @EventTemplate tweets() { return 'Tweet'; }
    @SpaceDataEvent() work(event) { throw new Error('cannot do ' + event.getProperty('id')); }
    @ExceptionHandler failed(error) { this.errors.push(error.message); }
  }`;

const messagesOf = async (code) => (await validateUnit(BEANS, classes(code))).map(({ message }) => message);

describe('container decorators', () => {
  afterEach(stopUnits);

  it('make an archive container of the beans that they name', async () => {
    const others = `<bean id="cold" class="Recorder"/><os-core:embedded-space id="other"/>
      <os-core:giga-space id="hot" space="other"/>`;
    const code = `
      @Archive({ batchSize: 2, archiveHandler: 'cold', gigaSpace: 'hot' })
      @TransactionalEvent({ timeout: 120, transactionManager: 'tx' })
      export class Expired {
        @DynamicEventTemplate() expired() { return new SQLQuery('Tweet', 'id < 3'); }
      }`;
    const unit = await startUnit(BEANS + others, classes(code));
    await unit.getBean('hot').writeMultiple([0, 1, 2, 3, 4].map((id) => tweet(id)));
    await unit.idle();
    expect(unit.getBean('cold').batches).to.eql([[0, 1], [2]]);
  });

  it('make a polling container with an exception handler, for a subclass too', async () => {
    const unit = await startUnit(
      BEANS,
      classes(`${WORKER.replace('export ', '')}\n@Component export class Heir extends Worker {}`),
    );
    await feed(unit, tweet(1));
    expect(unit.getBean('heir').errors).to.eql(['cannot do 1']);
  });

  it('make a notify container whose exception handler comes from a method', async () => {
    const code = `
      @Notify({ notify: { take: true } })
      export class Auditor {
        done = [];
        @EventTemplate template = 'Tweet';
        onEvent() {}
        @ExceptionHandler handler() {
          return { onException() {}, onSuccess: (event) => this.done.push(event.getProperty('id')) };
        }
      }`;
    const unit = await startUnit(BEANS, classes(code));
    await feed(unit, tweet(1), tweet(2));
    await unit.getBean('gigaSpace').takeById('Tweet', 2);
    await unit.idle();
    expect(unit.getBean('auditor').done).to.eql([2]);
  });

  it('refuse a class with two templates', async () => {
    const code = `${WORKER}\n@Component export class Torn extends Worker { @DynamicEventTemplate others() {} }`;
    expect(await messagesOf(code)).to.eql(['Torn has more than one template method']);
  });

  it('refuse a class with two exception handlers', async () => {
    const code = `${WORKER}\n@Component export class Torn extends Worker { @ExceptionHandler also(error) {} }`;
    expect(await messagesOf(code)).to.eql([
      '@Polling on Torn: exceptionHandler must be one member, not failed and also',
    ]);
  });
});
