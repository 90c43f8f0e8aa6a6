import { expect } from 'chai';
import { clientOf, serveTweets, stopServing } from './rig.ts';

const PAUSE = '/api/containers/archiver/pause';

describe('the guards of the HTTP server', () => {
  afterEach(stopServing);

  it('answers only to loopback names when it has no token', async () => {
    const { get } = await serveTweets();
    const statusFor = async (host) => (await get('/api/status', { host })).status;
    for (const host of ['localhost:80', 'LOCALHOST', '127.0.0.1:1', '[::1]:8080'])
      expect(await statusFor(host), host).to.equal(200);
    for (const host of ['other.test', 'localhost.other.test:80', '127.0.0.1.other.test'])
      expect(await statusFor(host), host).to.equal(403);
  });

  it('lets no other site read or change anything, with a token or without', async () => {
    for (const token of [undefined, 'sesame']) {
      const { url, get, post, container } = await serveTweets({ token });
      const foreign = [
        { origin: 'http://other.test' },
        { origin: 'null' },
        { origin: 'http://127.0.0.1:1' },
        { 'sec-fetch-site': 'cross-site' },
        { 'sec-fetch-site': 'same-site' },
        { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' },
      ];
      for (const headers of foreign) {
        expect([(await post(PAUSE, undefined, headers)).code, (await get('/api/status', headers)).code]).to.eql([
          'forbidden',
          'forbidden',
        ]);
      }
      expect((await container()).state).to.equal('running');
      expect((await post(PAUSE, undefined, { origin: url, 'sec-fetch-site': 'same-origin' })).status).to.equal(200);
    }
  });

  it('lets a link on another site open the page, but not a frame', async () => {
    const { get } = await serveTweets();
    const from = (destination) => get('/', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': destination });
    const { status, headers } = await from('document');
    expect([status, (await from('iframe')).status]).to.eql([200, 403]);
    expect(headers['content-security-policy']).to.include("default-src 'none'").and.include("frame-ancestors 'none'");
    expect(Object.keys(headers).filter((name) => name.startsWith('access-control'))).to.eql([]);
  });

  it('wants its token for all but the probes and the files of the page', async () => {
    const { url, get } = await serveTweets({ token: 'sesame' });
    for (const headers of [{}, { authorization: 'Bearer sesam' }, { authorization: 'sesame' }]) {
      const stranger = clientOf(url, headers);
      const closed = [
        stranger.get('/api/status'),
        stranger.get('/metrics'),
        stranger.post('/access/disable'),
        stranger.post(PAUSE),
      ];
      for (const answer of await Promise.all(closed))
        expect([answer.status, answer.headers['www-authenticate']]).to.eql([401, 'Bearer']);
      for (const path of ['/healthz', '/readyz', '/', '/page/main.js'])
        expect((await stranger.get(path)).status).to.equal(200);
    }
    expect((await get('/api/status', { host: 'unit.test' })).status).to.equal(200);
  });

  it('changes nothing on GET, and names a wrong route, parameter or escape', async () => {
    const { get, container } = await serveTweets();
    const paths = [
      PAUSE,
      '/api/statu',
      '/page/..%2Flimits.js',
      '/api/containers/archiver/parked?limt=1',
      '/api/containers/%E0/parked',
    ];
    const answers = await Promise.all(paths.map((path) => get(path)));
    expect(answers.map(({ status }) => status)).to.eql([405, 404, 404, 400, 400]);
    expect([answers[0].headers.allow, (await container()).state]).to.eql(['POST', 'running']);
    expect(answers[1].body.error.message).to.include('Did you mean "/api/status"?');
  });
});
