import { expect } from 'chai';
import { NotifyContainer, SQLQuery } from 'spaceunit';
import { startUnit, stopUnits } from '../support/unit.ts';
import { ALL_TWEETS, classes, CORE, feed, HANDLER, poller, SCAN, tweet } from './support.ts';

const LISTENER = '<os-events:listener ref="handler"/>';

const FILES = classes(`export class Replier {
  @EventTemplate template() { return 'Tweet'; }
  @SpaceDataEvent reply(event) { return new SpaceDocument('Reply', { id: event.getProperty('id'), by: 'reply' }); }
  other(event) { return new SpaceDocument('Reply', { id: event.getProperty('id'), by: 'other' }); }
}
export class Failing { onEvent() { throw new Error('broken'); } }
export class Forgiving { seen = []; onException(error) { this.seen.push(error.message); } }
export class SelfForgiving extends Failing { seen = []; @ExceptionHandler forgive(error) { this.seen.push(error.message); } }
export class Marking { onEvent(event) { return event.setProperty('seen', true); } }`);

function receiver(name, properties = '') {
  return `<os-events:receive-operation-handler>
    <bean class="org.openspaces.events.polling.receive.${name}ReceiveOperationHandler">${properties}</bean>
    </os-events:receive-operation-handler>`;
}

describe('os-events', () => {
  afterEach(stopUnits);

  const delegate = '<os-events:delegate ref="replier"/>';
  const annotated = `<os-events:annotation-adapter>${delegate}</os-events:annotation-adapter>`;
  const byName = `<os-events:method-adapter id="adapter" method-name="other">${delegate}</os-events:method-adapter>`;
  for (const [form, xml, by] of [
    ['a reference', poller('<os-events:listener ref="replier"/>'), 'reply'],
    ['an inner bean', poller('<os-events:listener><bean class="Replier"/></os-events:listener>'), 'reply'],
    ['an annotation adapter', poller(`<os-events:listener>${annotated}</os-events:listener>`), 'reply'],
    ['a method adapter', poller(`<os-events:listener>${byName}</os-events:listener>`), 'other'],
    ['a reference to an adapter', poller('<os-events:listener ref="adapter"/>') + byName, 'other'],
    [
      'a plain bean',
      `<bean class="org.openspaces.events.polling.SimplePollingEventListenerContainer" p:eventListener-ref="replier"/>`,
      'reply',
    ],
  ]) {
    it(`polls for a listener that is ${form}, with its own template`, async () => {
      const unit = await startUnit(`${CORE}${xml}<bean id="replier" class="Replier"/>`, FILES);
      await feed(unit, tweet(1));
      expect((await unit.getBean('gigaSpace').read('Reply')).properties).to.eql({ id: 1, by });
      expect(await unit.getBean('gigaSpace').count('Tweet')).to.equal(0);
    });
  }

  it('takes batches with a multi-take handler', async () => {
    const children = ALL_TWEETS + LISTENER + receiver('MultiTake', '<property name="maxEntries" value="2"/>');
    const unit = await startUnit(CORE + HANDLER + poller(children, 'pass-array-as-is="true"'), FILES);
    await feed(unit, tweet(1), tweet(2), tweet(3));
    expect(unit.getBean('handler').batches.map(({ length }) => length)).to.eql([2, 1]);
  });

  it('leaves entries in the space with a read handler', async () => {
    const children = `<os-core:sql-query class-name="Tweet" where="seen = false"/>${receiver('ExclusiveRead')}
      <os-events:listener><bean class="Marking"/></os-events:listener>`;
    const unit = await startUnit(CORE + poller(children), FILES);
    const gigaSpace = unit.getBean('gigaSpace');
    await feed(unit, tweet(1, { seen: false }));
    expect(await gigaSpace.count(new SQLQuery('Tweet', 'seen = true'))).to.equal(1);
    // A take would have ended the entry, and the write would be the first of a new one.
    expect((await gigaSpace.write(tweet(1, { seen: true }))).version).to.equal(3);
  });

  it('hands errors to the exception handler', async () => {
    const children = `${ALL_TWEETS}<os-events:listener><bean class="Failing"/></os-events:listener>
      <os-events:exception-handler ref="forgiving"/>`;
    const unit = await startUnit(`${CORE}${poller(children)}<bean id="forgiving" class="Forgiving"/>`, FILES);
    await feed(unit, tweet(1));
    expect(unit.getBean('forgiving').seen).to.eql(['broken']);
  });

  it("hands errors to the listener's own @ExceptionHandler", async () => {
    const xml = `${CORE}${poller(`${ALL_TWEETS}<os-events:listener ref="own"/>`)}<bean id="own" class="SelfForgiving"/>`;
    const unit = await startUnit(xml, FILES);
    await feed(unit, tweet(1));
    expect(unit.getBean('own').seen).to.eql(['broken']);
  });

  it('notifies of the chosen changes only', async () => {
    const unit = await startUnit(
      `${CORE}${HANDLER}<os-events:notify-container giga-space="gigaSpace">${ALL_TWEETS}${LISTENER}
        <os-events:notify take="true"/></os-events:notify-container>`,
      FILES,
    );
    await feed(unit, tweet(1), tweet(2));
    await unit.getBean('gigaSpace').takeById('Tweet', 2);
    await unit.idle();
    expect(unit.getBean('handler').batches).to.eql([[2]]);
  });

  it('runs @Polling and @Notify classes, which hear what a @PostPrimary method writes', async () => {
    const files = classes(`
      @Component export class A {
        @GigaSpaceContext gigaSpace;
        @PostPrimary feed() { return this.gigaSpace.write(new SpaceDocument('Tweet', { id: 1 })); }
      }
      @Polling({ name: 'worker' }) @TransactionalEvent({ timeout: 30 }) export class B {
        errors = [];
        @EventTemplate template() { return 'Tweet'; }
        @SpaceDataEvent work() { throw new Error('broken'); }
        @ExceptionHandler forgive(error) { this.errors.push(error.message); }
      }
      @Notify({ notify: { write: true, take: true } }) export class C {
        kinds = [];
        @EventTemplate template() { return 'Tweet'; }
        @SpaceDataEvent hear(event, gigaSpace, transaction, { kind }) { this.kinds.push(kind); }
      }`);
    const switches = '<os-events:annotation-support/><os-core:annotation-support/><os-core:giga-space-context/>';
    const unit = await startUnit(CORE + SCAN + switches, files);
    await unit.idle();
    expect(unit.getBean('b').errors).to.eql(['broken']);
    expect(unit.getBean('c').kinds).to.eql(['write', 'take']);
    expect(unit.getBean('worker').stats().processed).to.equal(1);
    expect(unit.getBean('c.notify')).to.be.instanceOf(NotifyContainer).and.include({ name: 'c' });
  });
});
