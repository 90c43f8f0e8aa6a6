import { once } from 'node:events';
import { expect } from 'chai';
import { SpaceDocument } from 'spaceunit';
import { eventually, linesOf } from '../grid/launching.ts';
import { LINES, open, serveTweets, stopServing, tweets } from './rig.ts';

const WRITE = '/api/documents/Tweet';
const MiB = 2 ** 20;

describe('writing over HTTP', () => {
  afterEach(stopServing);

  it('takes one document, an array, and JSON Lines with a BOM, CRLF and blank lines', async () => {
    const { post, unit, handler } = await serveTweets();
    const answers = [
      await post(WRITE, { Id: 1 }),
      await post(WRITE, tweets(1200, {}, 2)),
      await post(WRITE, '\uFEFF{"Id":1202}\r\n\r\n{"Id":1203}', LINES),
    ];
    expect(answers.map(({ status, body }) => [status, body.written])).to.eql([
      [200, 1],
      [200, 1200],
      [200, 2],
    ]);
    await unit.idle();
    expect(handler.stored.sort((a, b) => a.Id - b.Id)).to.eql(tweets(1203));
  });

  it('writes the good documents, and names the place of each bad one', async () => {
    const { post } = await serveTweets();
    const lines = await post(WRITE, '{"Id":1}\n{"Text":"no id"}\n{"password":"hunter2",}\n{"Id":2}\n', LINES);
    expect([lines.status, lines.code, lines.body.written, lines.body.rejected]).to.eql([422, 'rejected', 2, 2]);
    expect(lines.body.rejections.map(({ at }) => at)).to.eql([2, 3]);
    expect(lines.body.error.message).to.include('at 2: The id property "Id"');
    expect(lines.raw).not.to.include('hunter2');

    const array = await post(WRITE, [{ Id: 3 }, null, 7, [], ...Array(200).fill({})]);
    expect([array.body.written, array.body.rejected, array.body.rejections.length]).to.eql([1, 203, 100]);
  });

  it('keeps 64-bit integers and dates, in and out', async () => {
    const { post, gigaSpace } = await serveTweets();
    const document =
      '{"Id":9007199254740993,"Keep":true,"At":[{"$date":"2024-05-01T12:00:00.000Z"}],"Text":"2024-05-01","No":{"$date":"2024-02-30"}}';
    for (const headers of [{}, LINES]) {
      await post(WRITE, document, headers);
      const { properties } = await gigaSpace.readById('Tweet', 9007199254740993n);
      expect([properties.At, properties.Text]).to.eql([[new Date('2024-05-01T12:00:00Z')], '2024-05-01']);
      const query =
        '{"type":"Tweet","where":"Id = ? AND At[*] = ?","parameters":[9007199254740993,{"$date":"2024-05-01T14:00:00+02:00"}]}';
      expect((await post('/api/query', query)).raw).to.equal(`{"entries":[${document}],"truncated":false}\n`);
      await gigaSpace.clear('Tweet');
    }
  });

  it('holds a client back while the space is full, and loses nothing', async () => {
    const { url, post, status, unit, handler } = await serveTweets({ space: 'capacity="100"' });
    await post('/api/containers/archiver/pause');
    const { sending, answer } = open(url, 'POST', WRITE, LINES);
    let isSent = false;
    sending.end(linesOf(tweets(3000, { Text: 'x'.repeat(10_000) })), () => (isSent = true));
    await eventually(async () => (await status()).spaces[0].entries === 100);
    expect(isSent).to.equal(false);
    await post('/api/containers/archiver/resume');
    expect((await answer).body.written).to.equal(3000);
    await unit.idle();
    expect(new Set(handler.stored.map(({ Id }) => Id)).size).to.equal(3000);
  });

  it('says where to resume when no room comes', async () => {
    const { post } = await serveTweets({ space: 'capacity="10"' });
    const { status, code, headers, body } = await post(
      `${WRITE}?timeout=20`,
      linesOf(tweets(50, { Keep: true })),
      LINES,
    );
    expect([status, code, headers['retry-after'], body.written, body.resumeAt]).to.eql([
      503,
      'space-full',
      '1',
      10,
      11,
    ]);
  });

  it('refuses a body past the limit before it is sent, and one without a length before it ends', async () => {
    const { url } = await serveTweets();
    const json = { 'content-type': 'application/json' };
    const announced = open(url, 'POST', '/api/query', { ...json, 'content-length': 2 * MiB, expect: '100-continue' });
    announced.sending.on('continue', () => expect.fail('The body was asked for'));
    expect((await announced.answer).body.error.message).to.include('1 MiB');
    announced.sending.destroy();

    for (const [path, headers, size] of [
      [WRITE, json, 17],
      [WRITE, LINES, 17],
      ['/api/query', json, 2],
    ]) {
      const { sending, answer } = open(url, 'POST', path, headers);
      sending.write(Buffer.alloc(size * MiB, ' '));
      expect((await answer).status).to.equal(413);
      sending.destroy();
    }
  });

  it('asks for the body of a client that waits to be asked, as curl does', async () => {
    const { url } = await serveTweets();
    const { sending, answer } = open(url, 'POST', WRITE, { ...LINES, expect: '100-continue' });
    await once(sending, 'continue');
    sending.end('{"Id":1}');
    expect((await answer).body.written).to.equal(1);
  });

  it('keeps the whole lines of a client that goes away, and not its last half', async () => {
    const { url, get, gigaSpace } = await serveTweets();
    const { sending, answer } = open(url, 'POST', WRITE, LINES);
    sending.write('{"Id":1,"Keep":1}\n{"Id":2,"Keep":1}');
    await eventually(() => gigaSpace.count('Tweet'));
    sending.destroy();
    await answer.catch(() => {});
    expect([(await get('/healthz')).status, await gigaSpace.count('Tweet')]).to.eql([200, 1]);
  });

  it('explains a body that it cannot read', async () => {
    const { post } = await serveTweets();
    const answers = await Promise.all([
      post(WRITE, '{"Id":1}', { 'content-type': 'application/x-www-form-urlencoded' }),
      post(WRITE, '{"Id":1}', { 'content-encoding': 'br' }),
      post(WRITE, '{"Id":1}\n{"Id":2}\n'),
      post(WRITE, Buffer.from('{"Id":"é"}', 'latin1')),
      post(`${WRITE}?timeout=soon`, { Id: 1 }),
      post('/api/documents/spaceunit:load:1', { id: 1 }),
    ]);
    expect(answers.map(({ status }) => status)).to.eql([415, 415, 400, 400, 400, 400]);
    ['application/x-ndjson', 'uncompressed', 'For JSON Lines', 'UTF-8', '"timeout"', "space's own"].forEach(
      (advice, at) => expect(answers[at].body.error.message).to.include(advice),
    );
  });
});

describe('querying over HTTP', () => {
  afterEach(stopServing);

  it('filters, orders and limits, and says when there is more', async () => {
    const { post } = await serveTweets();
    await post(WRITE, tweets(150, { Keep: true }));
    const { body } = await post('/api/query', {
      type: 'Tweet',
      where: 'Id < ? ORDER BY Id DESC',
      parameters: [4],
      limit: 3,
    });
    expect([body.entries.map(({ Id }) => Id), body.truncated]).to.eql([[3, 2, 1], false]);
    const all = (await post('/api/query', { type: 'Tweet' })).body;
    expect([all.entries.length, all.truncated]).to.eql([100, true]);
  });

  it('cuts a result at 16 MiB', async () => {
    const { post, gigaSpace } = await serveTweets();
    await gigaSpace.writeMultiple(tweets(20, { Keep: 'x'.repeat(MiB) }).map((one) => new SpaceDocument('Tweet', one)));
    const { body, raw } = await post('/api/query', { type: 'Tweet' });
    expect([body.entries.length, body.truncated, raw.length < 16 * MiB]).to.eql([15, true, true]);
  });

  it('shows what JSON has no form for', async () => {
    const { post, gigaSpace } = await serveTweets();
    const Keep = { set: new Set([1]), map: new Map([['a', 2n]]), bytes: Buffer.from('hi'), nan: NaN };
    Keep.self = Keep;
    await gigaSpace.write(new SpaceDocument('Tweet', { Id: 1, Keep }));
    expect((await post('/api/query', { type: 'Tweet' })).body.entries).to.eql([
      { Id: 1, Keep: { set: [1], map: [['a', 2]], bytes: 'aGk=', nan: 'NaN', self: '[circular]' } },
    ]);
  });

  it('explains a mistake, and adds no type for a misspelt one', async () => {
    const { post, status } = await serveTweets();
    const mistakes = [
      [{ type: 'Twet' }, 404, 'Did you mean "Tweet"?'],
      [{ type: 'Tweet', where: 'Id = = 1' }, 400, 'at column 6'],
      [{ type: 'Tweet', where: 'Id = ?' }, 400, 'Parameter 1 has no value'],
      [{ type: 'Tweet', were: 'Id = 1' }, 400, '"were" is no member'],
      [{ type: 'Tweet', limit: 10_001 }, 400, 'from 0 to 10000'],
      [{}, 400, '"type"'],
    ];
    for (const [query, expected, words] of mistakes) {
      const answer = await post('/api/query', query);
      expect(answer.status, answer.raw).to.equal(expected);
      expect(answer.body.error.message).to.include(words);
    }
    expect((await status()).spaces[0].types).to.eql(['Tweet']);
  });

  it('blocks queries, and not writes, between /access/disable and /access/enable', async () => {
    const { post, status } = await serveTweets();
    expect((await post('/access/disable')).body).to.eql({ access: 'disabled' });
    const refused = await post('/api/query', { type: 'Tweet' });
    expect([refused.status, refused.code, (await status()).access]).to.eql([503, 'queries-disabled', 'disabled']);
    expect((await post(WRITE, { Id: 1, Keep: true })).status).to.equal(200);
    await post('/access/enable');
    expect((await post('/api/query', { type: 'Tweet' })).body.entries).to.have.length(1);
  });
});
