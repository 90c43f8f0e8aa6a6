import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { GigaSpace, SpaceDocument, TransactionManager } from 'spaceunit';
import { memory } from '#dist/common/memory-budget.js';
import { killChildren, launch } from '../cli/launch.ts';
import { eventually, linesOf } from '../grid/launching.ts';
import { useScarceMemory } from '../support/memory.ts';
import { writeUnit } from '../support/unit.ts';
import { clientOf, LINES, open, serveTweets, stopServing, tweets } from './rig.ts';

const WRITE = '/api/documents/Tweet';
const MiB = 2 ** 20;
const GZIP = { 'content-encoding': 'gzip' };

describe('requests that overlap', () => {
  const scarce = useScarceMemory();
  afterEach(stopServing);
  afterEach(killChildren);
  afterEach(() =>
    eventually(() => ['requests', 'smallRequests', 'bodies', 'answers'].every((name) => memory[name].used === 0)),
  );

  it('each get their own answer, and a bad event fails alone', async () => {
    const { post, unit, handler } = await serveTweets();
    const bodies = tweets(60).map((tweet, at) => [tweet, { Text: 'no id' }, '{"Id":'][at % 3]);
    const answers = await Promise.all(bodies.map((body) => post(WRITE, body)));
    expect(answers.map(({ status }) => status)).to.eql(bodies.map((_, at) => [200, 422, 400][at % 3]));
    expect(answers[58].body.rejections.map(({ at }) => at)).to.eql([1]);
    await unit.idle();
    expect(handler.stored).to.have.deep.members(bodies.filter((_, at) => at % 3 === 0));
  });

  it('are not held up by one whose entry is locked, which waits by itself', async () => {
    const { post, gigaSpace } = await serveTweets();
    const transactionManager = new TransactionManager();
    const locker = new GigaSpace({ space: gigaSpace.space, transactionManager });
    const transaction = transactionManager.begin();
    await transaction.run(() => locker.write(new SpaceDocument('Tweet', { Id: 1, Keep: 'old' })));
    const [locked, ...others] = tweets(20, { Keep: 'new' }).map((tweet) => post(WRITE, tweet));
    expect((await Promise.all(others)).map(({ status }) => status)).to.eql(Array(19).fill(200));
    await transaction.commit();
    expect([(await locked).status, (await gigaSpace.readById('Tweet', 1)).getProperty('Keep')]).to.eql([200, 'new']);
  });

  it('are each told of a full space', async () => {
    const { post } = await serveTweets({ space: 'capacity="5"' });
    const answers = await Promise.all(tweets(8, { Keep: 1 }).map((tweet) => post(`${WRITE}?timeout=20`, tweet)));
    const refused = answers.filter(({ status }) => status !== 200);
    expect(refused.map(({ code, body }) => [code, body.resumeAt])).to.eql(Array(3).fill(['space-full', 1]));
  });

  for (const share of ['bodies', 'requests']) {
    it(`wait for the memory of ${share} or are told to retry, while small ones pass`, async () => {
      const { post } = await serveTweets();
      const large = tweets(1, { Text: 'x'.repeat(MiB), Tags: Array(50_000).fill({}) });
      scarce.leave(share, 0);
      const waiting = post(WRITE, large);
      const hasty = `${WRITE}?timeout=20`;
      for (const { status, code, headers } of await Promise.all([
        post(hasty, large),
        post(hasty, linesOf(large), { ...LINES, 'transfer-encoding': 'chunked' }),
        post(hasty, gzipSync(JSON.stringify(large)), GZIP),
      ])) {
        expect([status, code, headers['retry-after']]).to.eql([503, 'busy', '1']);
      }
      expect((await post(hasty, { Id: 2 })).status).to.equal(200);
      scarce.giveBack();
      expect((await waiting).body.written).to.equal(1);
    });
  }

  it('hold no memory for a stream that is silent, or a client that has gone', async () => {
    const { url, gigaSpace } = await serveTweets();
    const { sending, answer } = open(url, 'POST', WRITE, LINES);
    sending.write(linesOf(tweets(1, { Keep: 'x'.repeat(MiB) })) + '\n');
    await eventually(async () => (await gigaSpace.count('Tweet')) && memory.bodies.used + memory.requests.used === 0);
    sending.write(`{"Id":2,"Keep":"${'x'.repeat(MiB)}`);
    await eventually(() => memory.bodies.used > 0);
    sending.destroy();
    await answer.catch(() => {});
  });

  it('count an answer until it is read, or its client has gone', async () => {
    const { url, post } = await serveTweets();
    await post(WRITE, tweets(1, { Keep: 'x'.repeat(15 * MiB) }));
    const head = 'POST /api/query HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 16';
    const socket = connect(Number(new URL(url).port), '127.0.0.1').pause();
    socket.write(`${head}\r\n\r\n{"type":"Tweet"}`.repeat(2));
    await eventually(() => memory.answers.used > 30 * MiB && memory.answers.used < 31 * MiB);
    socket.destroy();
  });

  it('do not end a process with a small heap, however they swell', async function () {
    this.timeout(120_000);
    const root = writeUnit(`
      <os-core:embedded-space id="space" capacity="2000"/>
      <os-core:giga-space id="gigaSpace" space="space"/>`);
    const run = launch(root, ['run', '.', '--http', '0', '--in-memory'], { node: ['--max-old-space-size=96'] });
    const { stdout, stderr } = await run.shown('Started');
    const { post, get } = clientOf(/http:\S+\d/.exec(stdout + stderr)[0]);
    const empties = `[${'{},'.repeat(2_000_000)}{}]`;
    const [swollen, malformed, wide] = await Promise.all([
      post(WRITE, `{"Tags":${empties}}`),
      post(WRITE, `[${'{},'.repeat(50_000)}{"a":}]`),
      post(WRITE, `a,b\n1,2\n${','.repeat(15 * MiB)}`, { 'content-type': 'text/csv' }),
    ]);
    expect([swollen.status, malformed.status, wide.status]).to.eql([413, 400, 413]);
    expect(swollen.body.error.message).to.include('--max-old-space-size');
    expect((await post('/api/query', { type: 'Tweet' })).body.entries).to.have.length(1);

    const lines = gzipSync('{}\n'.repeat(MiB));
    const flood = Array.from({ length: 30 }, () => post(`${WRITE}?timeout=50`, lines, { ...LINES, ...GZIP }));
    expect((await Promise.all(flood)).map(({ status }) => status)).to.eql(Array(30).fill(503));
    expect((await get('/readyz')).status).to.equal(200);
  });
});
