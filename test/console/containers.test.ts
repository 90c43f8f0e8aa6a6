import { expect } from 'chai';
import { SpaceDocument, SpaceFullError } from 'spaceunit';
import { eventually } from '../grid/launching.ts';
import { expectRejection } from '../support/spaces.ts';
import { samplesOf, serveTweets, stopServing, tweets } from './rig.ts';

const WRITE = '/api/documents/Tweet';
const ARCHIVER = '/api/containers/archiver';
const LABELS = 'container="archiver",partition="1",member="1"';

describe('containers over HTTP', () => {
  afterEach(stopServing);

  it('pauses and resumes one, and shows its backlog meanwhile', async () => {
    const { post, container, unit } = await serveTweets();
    expect((await post(`${ARCHIVER}/pause`)).body.state).to.equal('paused');
    const before = Date.now();
    await post(WRITE, [...tweets(5), { Id: 6, Keep: true }]);
    const waiting = await eventually(() => container().then((one) => one.backlog > 0 && one));
    expect(waiting).to.include({ kind: 'archive', space: 'tweets', backlog: 5, processed: 0 });
    expect(Date.parse(waiting.oldestWaitingAt)).to.be.within(before, Date.now() + 1);

    expect((await post(`${ARCHIVER}/resume`)).body.state).to.equal('running');
    await unit.idle();
    const done = await eventually(() => container().then((one) => one.backlog === 0 && one));
    expect(done).to.include({ processed: 5, oldestWaitingAt: null, batches: 1, lastError: null });
    expect((await post('/api/containers/archivr/pause')).body.error.message).to.include('Did you mean "archiver"?');
  });

  it('counts the events that a notify container has yet to finish', async () => {
    const more = `<bean id="slow" class="./slow.js#Slow"/>
      <os-events:notify-container id="watcher" giga-space="gigaSpace">
        <os-core:sql-query class-name="Tweet" where="Keep = true"/><os-events:listener ref="slow"/>
      </os-events:notify-container>`;
    const files = {
      'slow.js':
        'export class Slow { gate = new Promise((open) => (this.open = open)); onEvent() { return this.gate; } }',
    };
    const { post, container, unit } = await serveTweets({ more, files });
    await post(WRITE, tweets(3, { Keep: true }));
    const watcher = await container('watcher').finally(() => unit.getBean('slow').open());
    expect(watcher).to.include({ kind: 'notify', backlog: 3 });
    expect(watcher.oldestWaitingAt).to.be.a('string');
  });

  it('keeps the events of a paused notify container, makes writers wait, and delivers at the resume or the stop', async () => {
    const more = `<bean id="ear" class="./ear.js#Ear"/>
      <os-events:notify-container id="watcher" giga-space="gigaSpace" max-backlog="3">
        <os-core:sql-query class-name="Tweet" where="Keep = true"/><os-events:listener ref="ear"/>
      </os-events:notify-container>`;
    const files = { 'ear.js': 'export class Ear { heard = 0; onEvent() { this.heard++; } }' };
    const { post, container, unit } = await serveTweets({ more, files });
    const [ear, gigaSpace] = [unit.getBean('ear'), unit.getBean('gigaSpace')];
    expect((await post('/api/containers/watcher/pause')).body.state).to.equal('paused');
    await post(WRITE, tweets(3, { Keep: true }));
    const fourth = new SpaceDocument('Tweet', { Id: 9, Keep: true });
    await expectRejection(gigaSpace.write(fourth, { timeout: 0 }), SpaceFullError, /max-backlog/);
    expect([ear.heard, (await container('watcher')).backlog]).to.eql([0, 3]);

    await post('/api/containers/watcher/resume');
    await unit.idle();
    expect(ear.heard).to.equal(3);

    await post('/api/containers/watcher/pause');
    await gigaSpace.write(fourth);
    await unit.stop();
    expect(ear.heard).to.equal(4);
  });

  it('shows the last error and the next retry, and no password anywhere', async () => {
    const { get, post, container, handler } = await serveTweets();
    handler.outage = `${handler.location} does not answer`;
    await post(WRITE, { Id: 1 });
    const { state, lastError, nextRetryAt } = await eventually(() => container().then((one) => one.nextRetryAt && one));
    expect([state, lastError.message]).to.eql(['retrying', 'mongodb://ada:*******@localhost/archive does not answer']);
    expect(nextRetryAt >= lastError.at).to.equal(true);

    handler.outage = undefined;
    await post(WRITE, { Id: 2, Bad: handler.location.replace('hunter2', 'other') });
    for (const path of ['/api/status', '/api/wiring', '/metrics'])
      expect((await get(path)).raw).not.to.include('hunter2');
    await eventually(async () => (await container()).parked === 1);
    expect((await get(`${ARCHIVER}/parked`)).body.entries[0].error).to.include('ada:*****@');
  });

  it('lists parked entries page by page, and replays or discards exactly those named', async () => {
    const { get, post, unit, handler } = await serveTweets();
    for (const id of ['7', '"7"', '9007199254740993', '8']) {
      await post(WRITE, `{"Id":${id},"Bad":"It is bad"}`);
      await unit.idle();
    }
    const { total, entries } = (await get(`${ARCHIVER}/parked?offset=1&limit=2`)).body;
    expect([total, entries.map(({ id }) => id)]).to.eql([4, ['7', 9007199254740993n]]);
    expect(entries[0]).to.deep.include({
      type: 'Tweet',
      error: 'It is bad',
      attempts: 3,
      entry: { Id: '7', Bad: 'It is bad' },
    });

    for (const unclear of [undefined, {}, { id: 7 }, { all: false }, { ids: 7 }, { ids: [7], all: true }]) {
      expect((await post(`${ARCHIVER}/parked/discard`, unclear)).status).to.equal(400);
    }
    handler.isStrict = false;
    expect((await post(`${ARCHIVER}/parked/discard`, { ids: [] })).body).to.eql({ discarded: 0 });
    expect((await post(`${ARCHIVER}/parked/discard`, '{"ids":["7",9007199254740993]}')).body).to.eql({ discarded: 2 });
    expect((await post(`${ARCHIVER}/parked/replay`, { all: true })).body).to.eql({ replayed: 2 });
    await unit.idle();
    expect(handler.stored.map(({ Id }) => Id)).to.have.members([7, 8]);
  });

  it('shows a parked entry with its types, and replays it by an ObjectId', async () => {
    const { get, post, unit, handler } = await serveTweets();
    const entry = { Id: { $oid: 'a'.repeat(24) }, Bad: 'It is bad', n: { $numberDecimal: '1.123456789012345678' } };
    await post(WRITE, entry);
    await unit.idle();
    expect((await get(`${ARCHIVER}/parked`)).body.entries[0]).to.deep.include({ id: entry.Id.$oid, entry });
    handler.isStrict = false;
    expect((await post(`${ARCHIVER}/parked/replay`, { ids: [entry.Id] })).body).to.eql({ replayed: 1 });
    await unit.idle();
    expect(handler.stored.map(({ Id, n }) => [String(Id), String(n)])).to.eql([
      [entry.Id.$oid, entry.n.$numberDecimal],
    ]);
  });

  it('gives Prometheus its figures', async () => {
    const { get, post, unit, container } = await serveTweets();
    await post(WRITE, [...tweets(4), { Id: 5, Bad: 'It is bad' }]);
    await unit.idle();
    const { failures, batches } = await post(`${ARCHIVER}/pause`).then(({ body }) => body);
    await post(WRITE, tweets(2, {}, 6));
    await eventually(async () => (await container()).backlog === 2);

    const { raw, headers } = await get('/metrics');
    expect(headers['content-type']).to.include('version=0.0.4');
    expect(raw)
      .to.include('# TYPE spaceunit_batch_duration_seconds histogram')
      .and.include('process_resident_memory_bytes');
    const samples = samplesOf(raw);
    expect(samples).to.include({
      spaceunit_ready: 1,
      'spaceunit_role{partition="1",member="1",role="primary"}': 1,
      'spaceunit_entries{space="tweets",partition="1",member="1"}': 3,
      [`spaceunit_backlog_entries{${LABELS}}`]: 2,
      [`spaceunit_archived_total{${LABELS}}`]: 4,
      [`spaceunit_parked_entries{${LABELS}}`]: 1,
      [`spaceunit_failures_total{${LABELS}}`]: failures,
      [`spaceunit_container_state{${LABELS},state="paused"}`]: 1,
      [`spaceunit_batch_duration_seconds_bucket{${LABELS},le="60"}`]: batches,
      [`spaceunit_batch_duration_seconds_count{${LABELS}}`]: batches,
    });
    expect(samples[`spaceunit_oldest_waiting_seconds{${LABELS}}`]).to.be.within(0, 60);
    expect(Math.min(failures, batches)).to.be.above(2);
  });
});
