import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import {
  EventDrivenRemotingProxyConfigurer,
  ExecutorRemotingProxyConfigurer,
  RemoteAccessError,
  RemoteLookupError,
  RemoteTimeoutError,
  SpaceDocument,
} from 'spaceunit';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { stopUnits } from '../support/unit.ts';
import { failureOf, gate, startDesk, until } from './support.ts';

const CONFIGURERS = { executor: ExecutorRemotingProxyConfigurer, 'event-driven': EventDrivenRemotingProxyConfigurer };

for (const place of ['one process', 'a grid']) {
  describe(`remote calls in ${place}`, () => {
    let unit, desk, gigaSpace;

    before(async function () {
      const grid = place === 'a grid' ? (await serverOrSkip(this, sharedValkey)).url : undefined;
      unit = await startDesk({ grid, properties: { space: randomUUID() } });
      [desk, gigaSpace] = [unit.getBean('desk'), unit.getBean('gigaSpace')];
    });
    after(stopUnits);

    for (const [kind, Configurer] of Object.entries(CONFIGURERS)) {
      describe(`through an ${kind} proxy`, () => {
        let proxy;
        beforeEach(() => {
          proxy = unit.getBean(kind);
          Object.assign(desk, { work: (...args) => args, runs: 0 });
        });

        it('copy arguments and results', async () => {
          const args = [1n, undefined, null, new Date(5), new Map([['a', Buffer.from('b')]]), { list: [NaN] }];
          const sent = { n: 1 };
          const answer = proxy.run(sent, ...args);
          sent.n = 2;
          expect(await answer).to.eql([{ n: 1 }, ...args]);
          for (const value of [undefined, null, false, new SpaceDocument('Note', { id: 1 })]) {
            desk.work = () => value;
            expect(await proxy.run()).to.eql(value);
          }
        });

        it('give each of many calls its own answer', async () => {
          const order = [];
          desk.work = (n) => order.push(n) && [n];
          const numbers = Array.from({ length: kind === 'executor' ? 300 : 30 }, (_, n) => n);
          expect((await Promise.all(numbers.map((n) => proxy.run(n)))).flat()).to.eql(numbers);
          expect(kind === 'event-driven' ? order : order.toSorted((a, b) => a - b)).to.eql(numbers);
        });

        it('bring an error back with its name, message, cause and data, and do not try again', async () => {
          desk.work = async () => {
            const cause = new RangeError('too much', { cause: { limit: 5 } });
            throw Object.assign(new Error('refused', { cause }), { name: 'Overdraft', code: 7, retry() {} });
          };
          const error = await failureOf(proxy.run());
          expect(error).to.be.instanceOf(Error).and.include({ name: 'Overdraft', message: 'refused', code: 7 });
          expect(error.cause).to.be.instanceOf(RangeError).and.include({ message: 'too much' });
          expect(error.cause.cause).to.eql({ limit: 5 });
          expect(error.stack).to.include('calls.test.ts');
          expect(desk.runs).to.equal(1);
        });

        it('say what cannot travel, and whether the call has run', async () => {
          expect((await failureOf(proxy.run(() => {}))).message).to.match(/Desk\.run\(\) was not sent.*a function/);
          expect(desk.runs).to.equal(0);
          desk.work = () => ({ callback() {} });
          const error = await failureOf(proxy.run());
          expect(error).to.be.instanceOf(RemoteAccessError);
          expect(error.message).to.match(/has run, but its result cannot be sent.*a function/);
        });

        it('name a service or a method that is not exported', async () => {
          const noService = await failureOf(new Configurer(gigaSpace, 'Dsk').proxy().run());
          expect(noService).to.be.instanceOf(RemoteLookupError);
          expect(noService.message).to.equal('No service is exported as Dsk. Did you mean "Desk"?');
          const noMethod = await failureOf(new Configurer(gigaSpace, 'Desk').proxy().wher());
          expect(noMethod.message).to.equal('Desk.wher() is not an exported method. Did you mean "where"?');
        });

        it("take GigaSpaces' asynchronous names for the plain ones", async () => {
          expect(await new Configurer(gigaSpace, 'DeskAsync').proxy().asyncRun(1)).to.eql([1]);
        });

        it('end at their timeout, and show the user no entry meanwhile', async () => {
          const held = gate();
          desk.work = () => held.opened;
          const error = await failureOf(new Configurer(gigaSpace, 'Desk').timeout(100).proxy().run());
          expect(error).to.be.instanceOf(RemoteTimeoutError);
          expect(error.message).to.match(/^Desk\.run\(\) had no answer .* within 100 ms/);
          expect(await gigaSpace.count(Object)).to.equal(0);
          held.open();
          await unit.idle();
          expect(await gigaSpace.count(Object)).to.equal(0);
          expect(await gigaSpace.space.ledger()).to.eql([]);
          // The next call clears the late answer away.
          await proxy.where();
          await until(() => gigaSpace.space.size === 0);
        });
      });
    }

    it('run side by side through an executor proxy, so that a service can call itself', async () => {
      const proxy = unit.getBean('executor');
      desk.work = async (n) => (n === 0 ? 1 : n * (await proxy.run(n - 1)));
      expect(await proxy.run(5)).to.equal(120);
    });

    it('do not run once they have timed out', async () => {
      const calls = unit.getBean('calls');
      desk.runs = 0;
      await calls.stop();
      const impatient = new EventDrivenRemotingProxyConfigurer(gigaSpace, 'Desk').timeout(50).proxy();
      expect((await failureOf(impatient.run())).message).to.include('a polling container');
      await until(async () => (await gigaSpace.count('spaceunit:invocation:1')) === 0);
      await calls.start();
      await unit.idle();
      expect(desk.runs).to.equal(0);
    });
  });
}
