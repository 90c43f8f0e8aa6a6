import { expect } from 'chai';
import { problemsOf, startUnit, stopUnits } from '../support/unit.ts';
import { ALL_TWEETS, CORE, failureOf, feed, poller, SCAN, tweet } from './support.ts';

const SWITCHES = `${CORE}${SCAN}<os-events:annotation-support/><tx:annotation-driven/><os-core:giga-space-context/>`;
const NAMES = `Component, EventDriven, EventTemplate, GigaSpaceContext, MultiTakeReceiveOperationHandler, Notify, NotifyBatch,
  NotifyType, Polling, Propagation, ReceiveHandler, SpaceDataEvent, SpaceDocument, Transactional, TransactionalEvent,
  TransactionAspectSupport, TransactionStatus`;

const code = (text) => ({ 'src/code.ts': `import { ${NAMES} } from 'spaceunit';\n${text}` });
const listener = (decorators, members = '') =>
  code(`${decorators} export class Listener {
    seen = [];
    @EventTemplate template() { return 'Tweet'; }
    @SpaceDataEvent on(data: any, gigaSpace: any, status: TransactionStatus) { this.seen.push([data].flat().length); }
    ${members}
  }`);

describe('containers in a ported unit', () => {
  afterEach(stopUnits);

  const FAILS_ONCE = `class Writer {
    calls = 0;
    getTemplate() { return 'Tweet'; }
    async onEvent(_, gigaSpace) {
      await gigaSpace.write(new SpaceDocument('Note', { id: ++this.calls }));
      if (this.calls === 1) throw new Error('hiccup');
    }
  }`;
  const REF = '<os-events:listener ref="writer"/>';
  for (const [form, decorators, xml, notes] of [
    ['no tx-support', '@EventDriven', poller(REF), 2],
    ['tx-support', '@EventDriven', poller(`${REF}<os-events:tx-support tx-manager="tx"/>`), 1],
    ['transactional="true"', '@EventDriven', poller(REF, 'transactional="true"'), 1],
    ['@Polling alone', '@EventDriven @Polling', '', 2],
    ['@TransactionalEvent', '@Polling @TransactionalEvent', '', 1],
  ]) {
    it(`${notes === 1 ? 'undo' : 'keep'} the writes of a failed listener with ${form}`, async () => {
      const unit = await startUnit(SWITCHES + xml, code(`${decorators} export ${FAILS_ONCE}`));
      await feed(unit, tweet(1));
      expect(await unit.getBean('gigaSpace').count('Note')).to.equal(notes);
    });
  }

  it('follow @NotifyType and @NotifyBatch', async () => {
    const marks = '@Notify @NotifyType({ take: true }) @NotifyBatch({ size: 3, time: 100000, passArrayAsIs: true })';
    const unit = await startUnit(SWITCHES, listener(marks));
    await feed(unit, tweet(1), tweet(2), tweet(3));
    await unit.getBean('gigaSpace').clear('Tweet');
    await unit.idle();
    expect(unit.getBean('listener').seen).to.eql([3]);
  });

  it('follow @ReceiveHandler, and refuse a handler of another kind', async () => {
    const receiving = (handler) =>
      listener('@Polling({ passArrayAsIs: true })', `@ReceiveHandler handler() { return ${handler}; }`);
    const unit = await startUnit(SWITCHES, receiving('new MultiTakeReceiveOperationHandler()'));
    await feed(unit, tweet(1), tweet(2));
    expect(unit.getBean('listener').seen).to.eql([2]);
    await stopUnits();
    const { message } = await failureOf(startUnit(SWITCHES, receiving('{ receive() {} }')));
    expect(message).to.match(/@ReceiveHandler of Listener .* built-in receive operation handlers/);
  });

  it('take every entry with a template of java.lang.Object, and ask a provider', async () => {
    const files = code(`export class Provider { getTemplate() { return new SpaceDocument('Tweet', { id: 2 }); } }
      @Component export class Sink { onEvent() {} }`);
    for (const [type, left] of [
      ['java.lang.Object', 0],
      ['Provider', 1],
    ]) {
      const template = `<os-core:template><bean class="${type}"/></os-core:template>`;
      const unit = await startUnit(SWITCHES + poller(`${template}<os-events:listener ref="sink"/>`), files);
      await feed(unit, tweet(1), tweet(2));
      expect(await unit.getBean('gigaSpace').count('Tweet')).to.equal(left);
      await stopUnits();
    }
  });

  it("match a template's untyped text with the boolean or number that it spells", async () => {
    const files = code(`export class Task { id; done; size; owner; }
      @Component export class Sink { seen = []; Task = Task; onEvent({ id }) { this.seen.push(id); } }`);
    const template = `<os-core:template><bean class="Task">
      <property name="done" value="false"/><property name="size" value="7"/><property name="owner" value="ann"/>
    </bean></os-core:template>`;
    const unit = await startUnit(SWITCHES + poller(`${template}<os-events:listener ref="sink"/>`), files);
    const { Task, seen } = unit.getBean('sink');
    const task = (id, done, size, owner = 'ann') => Object.assign(new Task(), { id, done, size, owner });
    await feed(
      unit,
      task(1, false, 7),
      task(2, true, 7),
      task(3, 'false', '7'),
      task(4, false, 8),
      task(5, false, 7, 'bo'),
    );
    expect(seen).to.have.members([1, 3]);
  });

  it('refuse a trigger handler with advice', async () => {
    const trigger = '<os-events:trigger-operation-handler ref="listener"/>';
    const xml = SWITCHES + poller(`${ALL_TWEETS}<os-events:listener ref="listener"/>${trigger}`);
    expect(String(await problemsOf(xml, listener('@Component')))).to.include('Use a dynamic template');
  });
});

describe('@Transactional in a ported unit', () => {
  afterEach(stopUnits);

  const SERVICE = code(`@Component @Transactional export class Service {
    @GigaSpaceContext gigaSpace;
    write(id) { return this.gigaSpace.write(new SpaceDocument('Tweet', { id })); }
    fails(id) { return this.gigaSpace.write(new SpaceDocument('Tweet', { id })).then(() => Promise.reject(new Error('no'))); }
    field = (id) => this.gigaSpace.write(new SpaceDocument('Tweet', { id })).then(() => Promise.reject(new Error('no')));
    half(text) { if (!text) throw new Error('empty'); return text.length / 2; }
    async forgives(id) { try { this.half(''); } catch {} await this.write(id); }
    async regrets(id) { await this.write(id); TransactionAspectSupport.currentTransactionStatus().setRollbackOnly(); }
    async around(name, id) { await this[name](id); throw new Error('outer'); }
    ${['SUPPORTS', 'NOT_SUPPORTED', 'MANDATORY', 'NEVER']
      .map(
        (name) => `@Transactional({ propagation: Propagation.${name} })
          ${name}(id) { return this.gigaSpace.write(new SpaceDocument('Tweet', { id })); }`,
      )
      .join('\n')}
  }`);
  const ids = async (unit) => (await unit.getBean('gigaSpace').readMultiple('Tweet')).map((one) => one.properties.id);

  it('covers what gives a promise without being async, and leaves the rest synchronous', async () => {
    const unit = await startUnit(SWITCHES, SERVICE);
    const service = unit.getBean('service');
    for (const name of ['fails', 'field']) expect((await failureOf(service[name](1))).message).to.equal('no');
    expect(service.half('four')).to.equal(2);
    expect(() => service.half('')).to.throw('empty');
    await service.forgives(2);
    await service.regrets(3);
    expect(await ids(unit)).to.eql([2]);
  });

  it('follows each propagation', async () => {
    const unit = await startUnit(SWITCHES, SERVICE);
    const service = unit.getBean('service');
    for (const name of ['SUPPORTS', 'NOT_SUPPORTED', 'MANDATORY']) {
      expect((await failureOf(service.around(name, `${name} inside`))).message).to.equal('outer');
    }
    for (const name of ['SUPPORTS', 'NEVER']) await service[name](name);
    expect((await failureOf(service.around('NEVER', 1))).message).to.match(/Service.NEVER .* in a transaction/);
    expect((await failureOf(service.MANDATORY(1))).message).to.match(/Service.MANDATORY .* outside a transaction/);
    expect(await ids(unit)).to.have.members(['NOT_SUPPORTED inside', 'SUPPORTS', 'NEVER']);
  });

  it('refuses NESTED by name', async () => {
    const nested = code(
      '@Component @Transactional({ propagation: Propagation.NESTED }) export class A { async a() {} }',
    );
    expect(String(await problemsOf(SWITCHES, nested))).to.include('no savepoints');
  });
});
