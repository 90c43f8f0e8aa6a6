import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { HOST } from './server.ts';

/** Stands between a client and one of the tests' servers, to lose or edit a reply, or to cut the client off. */
export async function startTcpProxy(target: { port: number }) {
  const sockets = new Set<Socket>();
  let doomed: RegExp | undefined;
  let cutsAfterLoss = false;
  let isCut = false;
  let lostReplies = 0;
  let edit: ((reply: string) => string) | undefined;

  const server = createServer((client) => {
    if (isCut) return client.destroy();
    const upstream = connect(target.port, HOST);
    let losesReply = false;
    for (const socket of [client, upstream]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => (sockets.delete(socket), client.destroy(), upstream.destroy()));
    }
    client.on('data', (data) => {
      if (doomed?.test(data.toString('latin1'))) [losesReply, doomed] = [true, undefined];
      upstream.write(data);
    });
    upstream.on('data', (data) => {
      if (!losesReply) return client.write(edit ? Buffer.from(edit(data.toString('latin1')), 'latin1') : data);
      lostReplies++;
      upstream.destroy();
      if (cutsAfterLoss) cut();
    });
  });
  await once(server.listen(0, HOST), 'listening');

  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }
  return {
    url: `valkey://${HOST}:${server.address().port}`,
    /** The next request that matches reaches the server, and its connection breaks in place of the reply. */
    loseReplyTo: (request: RegExp, { thenCut = false } = {}) => ([doomed, cutsAfterLoss] = [request, thenCut]),
    /** An edit has to keep the length of what it changes. */
    editReplies: (next: typeof edit) => (edit = next),
    lostReplies: () => lostReplies,
    cut,
    mend: () => (isCut = false),
    stop: () => (cut(), once(server.close(), 'close')),
  };
}
