import { expect } from 'chai';
import { UnavailableError } from 'spaceunit';
import type { Server } from '../../support/servers/index.ts';
import { archive, delivery, failureOf, uniqueName, version } from './support.ts';

export interface DisposableTarget {
  server(): Server;
  handler(options: { requestTimeout: number }): { archive; destroy };
  read(table: string): Promise<object[]>;
}

/** Retries as a container does. Any other kind of fault fails the test. */
export async function archiveEventually(handler, ...entries): Promise<void> {
  for (;;) {
    try {
      return await handler.archive(entries, delivery({ redelivery: true }));
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

export function survivesOutages(target: DisposableTarget): void {
  let handlers;
  let type: string;
  const entry = (properties) => version(type, properties);

  beforeEach(() => {
    handlers = [1000, 1000, 600_000].map((requestTimeout) => target.handler({ requestTimeout }));
    type = uniqueName('Tweet');
  });
  afterEach(async () => {
    target.server().thaw();
    await Promise.all(handlers.map((handler) => handler.destroy()));
  });

  it('reports a crash as an outage and recovers, whether or not it had connected before', async () => {
    const [connected, fresh] = handlers;
    const [second, third] = [entry({ Id: 2 }), entry({ Id: 3, added: 'x' })];
    await archiveEventually(connected, entry({ Id: 1 }));
    await target.server().kill();
    for (const handler of [connected, connected, fresh]) {
      const { message } = await failureOf(archive(handler, second), UnavailableError);
      expect(message).to.include(`127.0.0.1:${target.server().port}`);
    }
    await target.server().restart();
    await archiveEventually(connected, second);
    await archiveEventually(fresh, third);
    expect(await target.read(type)).to.have.deep.members([{ Id: 1 }, { Id: 2 }, { Id: 3, added: 'x' }]);
  });

  it('times out on a frozen server, and the write that it gave up on overwrites nothing', async () => {
    const [handler] = handlers;
    await archiveEventually(handler, entry({ Id: 1, n: 1 }));
    target.server().freeze();
    await failureOf(archive(handler, entry({ Id: 1, n: 2 })), UnavailableError);
    const newest = archiveEventually(handler, entry({ Id: 1, n: 3 }));
    target.server().thaw();
    await newest;
    expect(await target.read(type)).to.deep.equal([{ Id: 1, n: 3 }]);
  });

  it('stops waiting for a frozen server when its signal aborts', async () => {
    const patient = handlers[2];
    await archiveEventually(patient, entry({ Id: 1 }));
    target.server().freeze();
    const signal = AbortSignal.timeout(50);
    expect(await failureOf(patient.archive([entry({ Id: 2 })], delivery({ signal })))).to.equal(signal.reason);
  });

  it('can be destroyed while the server is frozen', async () => {
    const [connected, connecting] = handlers;
    await archiveEventually(connected, entry({ Id: 1 }));
    target.server().freeze();
    const calls = [connected, connecting].map((handler) => failureOf(archive(handler, entry({ Id: 2 }))));
    await new Promise(setImmediate);
    await Promise.all([connected.destroy(), connecting.destroy()]);
    for (const error of await Promise.all(calls)) expect(error).to.be.instanceOf(UnavailableError);
  });
}
