import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { EventDrivenRemotingProxyConfigurer, ExecutorRemotingProxyConfigurer, SpaceDocument } from 'spaceunit';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { stopUnits } from '../support/unit.ts';
import { connect, failureOf, startDesk } from './support.ts';

describe('remote calls to three partitions', () => {
  let unit, gigaSpace, desks;
  const executor = (service = 'Desk') => new ExecutorRemotingProxyConfigurer(gigaSpace, service);

  before(async function () {
    const [{ url }, space] = [await serverOrSkip(this, sharedValkey), randomUUID()];
    unit = await startDesk({ grid: url, partitions: 3, properties: { space } });
    desks = unit.instances.map((one) => one.getBean('desk'));
    gigaSpace = await connect(space, url);
  });
  after(async () => {
    await gigaSpace?.space.destroy();
    await stopUnits();
  });

  for (const Configurer of [ExecutorRemotingProxyConfigurer, EventDrivenRemotingProxyConfigurer]) {
    it(`follow @Routing with ${Configurer.name}, whether or not the caller has the class`, async () => {
      const { Order } = await import(`${unit.root}/src/code.ts`);
      for (const service of [desks[0].constructor, 'Desk']) {
        const proxy = new Configurer(gigaSpace, service).proxy();
        for (const id of [0, 0, 1, 5]) {
          const document = new SpaceDocument('Order', { customer: id });
          const calls = [proxy.byId('', id), proxy.byOrder(new Order(id)), proxy.byProperty(document)];
          expect(await Promise.all(calls)).to.eql(Array(3).fill((id % 3) + 1));
        }
        expect((await failureOf(proxy.byId('', {}))).message).to.match(
          /routing value of Desk.byId\(\) must be a plain/,
        );
        expect(await proxy.copy(new Order(1)))
          .to.eql(new Order(2))
          .and.be.instanceOf(Order);
      }
    });
  }

  it('reach the entries of their routing value', async () => {
    await gigaSpace.write(new SpaceDocument('Account', { id: 'alice' }));
    for (const desk of desks) desk.work = (id) => desk.gigaSpace.count(new SpaceDocument('Account', { id }));
    const computeRouting = (call) => (call.getMethodName() === 'run' ? call.getArguments()[0] : null);
    const proxy = executor().remoteRoutingHandler({ computeRouting }).proxy();
    expect([await proxy.run('alice'), await proxy.byId('', 1)]).to.eql([1, 2]);
  });

  it('take turns without a routing value, or stay in the partition of a GigaSpace that is not clustered', async () => {
    const thrice = (proxy) => Promise.all([proxy.where(), proxy.where(), proxy.where()]);
    expect(await thrice(executor().proxy())).to.have.members([1, 2, 3]);
    expect(await thrice(new ExecutorRemotingProxyConfigurer(desks[1].gigaSpace, 'Desk').proxy())).to.eql([2, 2, 2]);
  });

  it('are broadcast, and a failure in one partition is never hidden', async () => {
    expect(await executor().broadcast().proxy().where()).to.equal(1);
    expect(await executor().broadcast().returnFirstResult(false).proxy().where()).to.eql([1, 2, 3]);
    for (const desk of desks) desk.work = () => (desk === desks[1] ? Promise.reject(new Error('closed')) : 10);
    expect((await failureOf(executor().broadcast().proxy().run())).message).to.equal('closed');
    const reduce = (results, call) =>
      results.map((one) => `${call.getMethodName()} ${one.getInstanceId()} ${one.getException() ?? one.getResult()}`);
    expect(await executor().broadcast({ reduce }).proxy().run()).to.eql([
      'run 1 10',
      'run 2 Error: closed',
      'run 3 10',
    ]);
  });
});
