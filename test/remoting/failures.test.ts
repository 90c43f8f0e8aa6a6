import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { EventDrivenRemotingProxyConfigurer, ExecutorRemotingProxyConfigurer, RemoteAccessError } from 'spaceunit';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { startTcpProxy } from '../support/servers/tcp-proxy.ts';
import { stopUnits } from '../support/unit.ts';
import { connect, failureOf, gate, startDesk, until } from './support.ts';

/** Too large for a message, so that it travels as an entry. */
const LARGE = 'x'.repeat(100_000);

describe('remote calls on a grid that fails', () => {
  let server, link, space, gigaSpace;

  beforeEach(async function () {
    [server, space] = [await serverOrSkip(this, sharedValkey), randomUUID()];
    link = await startTcpProxy(server);
  });
  afterEach(async () => {
    await gigaSpace?.space.destroy();
    await stopUnits();
    await link?.stop();
  });

  const start = (url, settings = '') => startDesk({ grid: url + settings, properties: { space } });
  const channels = (topic) => server.command('PUBSUB', 'SHARDCHANNELS', `*${space}*${topic}*`);

  /** Resolves once its small calls go as messages. */
  async function executorAt(url) {
    gigaSpace = await connect(space, url);
    const proxy = new ExecutorRemotingProxyConfigurer(gigaSpace, 'Desk').proxy();
    const entries = async () => (await gigaSpace.store.ledger()).reduce((sum, { written }) => sum + written, 0);
    await until(async () => (await entries()) === (await proxy.where().then(entries)));
    return proxy;
  }

  it('end at a fail-over with a clear error, or run again if they are event-driven', async () => {
    const primary = await start(link.url, '?primary-lease=2500');
    const backup = await start(server.url, '?primary-lease=2500');
    const executor = await executorAt(server.url);
    const eventDriven = new EventDrivenRemotingProxyConfigurer(gigaSpace, 'Desk').proxy();
    const [first, second, held] = [primary.getBean('desk'), backup.getBean('desk'), gate()];
    first.work = () => held.opened;
    second.work = (what) => `${what} by the backup`;

    const interrupted = [failureOf(executor.run('small')), failureOf(executor.run(LARGE))];
    const repeated = eventDriven.run('repeated');
    await until(() => first.runs === 3);
    link.cut();
    await until(async () => (await channels('calls')).length === 0 || backup.getBean('space').mode === 'primary');
    const waiting = executor.run('waited for');

    for (const error of await Promise.all(interrupted)) {
      expect(error).to.be.instanceOf(RemoteAccessError);
      expect(error.message).to.match(/interrupted by a fail-over .* was not run again/);
    }
    expect([await repeated, await waiting]).to.eql(['repeated by the backup', 'waited for by the backup']);

    link.mend();
    held.open('by the deposed primary');
    await until(() => primary.getBean('space').mode === 'backup');
    expect(await executor.run('later')).to.equal('later by the backup');
    expect([first.runs, second.runs]).to.eql([3, 3]);
  });

  it('all run once when the primary stops in order', async () => {
    const [primary, backup] = [await start(server.url), await start(server.url)];
    const executor = await executorAt(server.url);
    const [first, second] = [primary.getBean('desk'), backup.getBean('desk')];
    let sent = 0;
    const lanes = Array.from({ length: 4 }, async () => {
      while (second.runs < 20) {
        const n = ++sent;
        expect(await executor.run(n)).to.eql([n]);
      }
    });
    await until(() => first.runs > 20);
    await Promise.all([primary.stop(), ...lanes]);
    expect(first.runs + second.runs).to.equal(sent);
  });

  it('run once however long they take, and get an answer of any size', async () => {
    const desk = (await start(server.url)).getBean('desk');
    const executor = await executorAt(server.url);
    const held = gate();
    desk.work = () => held.opened;
    const answer = executor.run();
    const isFollowedUp = ({ typeName, inFlight }) => typeName === 'spaceunit:call:1' && inFlight > 0;
    await until(async () => (await gigaSpace.store.ledger()).some(isFollowedUp));
    held.open(LARGE);
    expect(await answer).to.equal(LARGE);
    expect(desk.runs).to.equal(1);
  });

  it('stay apart from a space of the same name in another database', async () => {
    const [own, other] = [await start(server.url), await start(`${server.url}/1`)];
    await until(async () => (await channels('calls')).length === 2);
    await (await executorAt(server.url)).run();
    expect([own.getBean('desk').runs, other.getBean('desk').runs]).to.eql([1, 0]);
  });

  it('get an answer that came while the caller was cut off', async () => {
    const desk = (await start(server.url)).getBean('desk');
    const executor = await executorAt(link.url);
    const held = gate();
    desk.work = () => held.opened;
    const answer = executor.run();
    await until(() => desk.runs === 1);
    link.cut();
    await until(async () => (await channels('answers')).length === 0);
    held.open('kept');
    link.mend();
    expect(await answer).to.equal('kept');
  });

  it('say so, well before their timeout, when the answer is lost on its way', async () => {
    const desk = (await start(server.url)).getBean('desk');
    const executor = await executorAt(link.url);
    desk.work = () => 'lost';
    link.editReplies((reply) => reply.replace('"lost"', '"lost '));
    expect((await failureOf(executor.run())).message).to.match(/a broken connection .* may or may not have run/);
    expect(desk.runs).to.equal(1);
  });
});
