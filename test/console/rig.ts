import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseJson } from '#dist/common/exact-json.js';
import { ConsoleServer } from '#dist/console/console-server.js';
import { localSite } from '#dist/console/site.js';
import { recordingLogger, startUnit, stopUnits } from '../support/unit.ts';

export const LINES = { 'content-type': 'application/x-ndjson' };

const HANDLER = `
  import { EntryRejectedError, UnavailableError } from 'spaceunit';
  export class Handler {
    location = 'mongodb://ada:hunter2@localhost/archive';
    stored = [];
    outage = undefined;
    isStrict = true;
    supportsBatchArchiving() { return true; }
    archive(documents) {
      if (this.outage) throw new UnavailableError(this.outage);
      const bad = this.isStrict && documents.find(({ properties }) => properties.Bad);
      if (bad) throw new EntryRejectedError(bad.properties.Bad);
      this.stored.push(...documents.map(({ properties }) => properties));
    }
  }`;

const servers = [];

/** Sends one request. A body that is no text is sent as JSON. Unlike fetch, it can set any header. */
export function ask(url, method, path, body?, headers = {}) {
  const payload = typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body;
  const { sending, answer } = open(url, method, path, {
    ...(payload && { 'content-type': 'application/json' }),
    ...headers,
  });
  sending.end(payload);
  return answer;
}

/** A request whose body the caller writes. */
export function open(url, method, path, headers) {
  const sending = request(url + path, { method, headers });
  const answer = new Promise((resolve, reject) => sending.on('response', resolve).on('error', reject)).then(
    async (response) => {
      const raw = await text(response);
      const body = raw && response.headers['content-type'].includes('json') ? parseJson(raw) : undefined;
      return { status: response.statusCode, headers: response.headers, raw, body, code: body?.error?.code };
    },
  );
  return { sending, answer };
}

export function clientOf(url, headers = {}) {
  const get = (path, more = {}) => ask(url, 'GET', path, undefined, { ...headers, ...more });
  const post = (path, body?, more = {}) => ask(url, 'POST', path, body, { ...headers, ...more });
  const status = async () => (await get('/api/status')).body;
  const container = async (name = 'archiver') => (await status()).containers.find((one) => one.name === name);
  return { url, get, post, status, container };
}

/** Serves a started unit in this process. Use with `afterEach(stopServing)`. */
export async function serve(unit, token?) {
  const logger = recordingLogger();
  const server = await ConsoleServer.listen('tweets', { host: '127.0.0.1', port: 0, token }, logger);
  servers.push(server);
  server.controller.site = localSite(unit);
  server.controller.phase = 'ready';
  return { unit, server, ...clientOf(server.url, token ? { authorization: `Bearer ${token}` } : {}) };
}

/** A unit that archives tweets unless they have `Keep`, and rejects those that have `Bad`. */
export async function serveTweets({ token, id = 'Id', space = '', more = '', files = {} } = {}) {
  const xml = `
    <os-core:embedded-space id="space" space-name="tweets" ${space}>
      <os-core:space-type type-name="Tweet"><os-core:id property="${id}"/></os-core:space-type>
    </os-core:embedded-space>
    <os-core:giga-space id="gigaSpace" space="space"/>
    <bean id="handler" class="./handler.js#Handler"/>
    <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler">
      <os-core:sql-query class-name="Tweet" where="Keep IS NULL"/>
    </os-archive:archive-container>${more}`;
  const unit = await startUnit(xml, { 'package.json': '{"type":"module"}', 'handler.js': HANDLER, ...files });
  return { ...(await serve(unit, token)), handler: unit.getBean('handler'), gigaSpace: unit.getBean('gigaSpace') };
}

/** A unit whose trades roll over to SQLite by their `AsOf`, with two trades on each of the dates 101 and 102. */
export async function serveTrades() {
  const unit = await startUnit(`
    <os-core:embedded-space id="space" space-name="trades"/>
    <os-core:giga-space id="gigaSpace" space="space"/>
    <os-core:sql-data-source id="db" url="sqlite:trades.db"/>
    <os-archive:date-rollover id="rollover" giga-space="gigaSpace" data-source="db" type-name="Trade" date-property="AsOf"/>`);
  const served = await serve(unit);
  await served.post('/api/documents/Trade', [...tweets(2, { AsOf: 101 }), ...tweets(2, { AsOf: 102 }, 3)]);
  return { ...served, gigaSpace: unit.getBean('gigaSpace'), rollover: unit.getBean('rollover') };
}

export async function stopServing() {
  await stopUnits();
  await Promise.all(servers.splice(0).map((server) => server.close()));
}

export function tweets(count, more = {}, first = 1) {
  return Array.from({ length: count }, (_, at) => ({ Id: first + at, ...more }));
}

/** The samples of a Prometheus text, by their names and labels. */
export function samplesOf(exposition) {
  const lines = exposition.split('\n').filter((line) => line.startsWith('spaceunit_'));
  return Object.fromEntries(lines.map((line) => line.split(/ (?=\S+$)/)).map(([name, value]) => [name, Number(value)]));
}
