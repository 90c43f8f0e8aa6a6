// One event a POST, on 64 connections: the unit that `init` writes, with default settings and so with a data directory,
// archiving to MongoDB, against a node:http server that parses each body and stores nothing.
//
// Debian's wrk (on PATH, or named by SPACEUNIT_WRK) sends both the same tweets, each with an id of its own, from one
// thread. An untimed run warms each server. The unit's time goes on until MongoDB has every event that was answered.
// BENCH_SECONDS sets the length of a run.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { MongoClient } from 'mongodb';
import { expectStatus, killChildren, launch, spaceunit } from '../cli/launch.js';
import { startMongo } from '../support/servers/index.js';
import { writeUnit } from '../support/unit.js';
import { medians, printFigures, printRatio } from './harness.js';
import { tweetOf } from './tweets.js';

const CONNECTIONS = 64;
const SECONDS = Number(process.env.BENCH_SECONDS ?? 10);

const PEER = `
  import { createServer } from 'node:http';
  const server = createServer((request, response) => {
    const parts = [];
    request.on('data', (part) => parts.push(part)).on('end', () => {
      JSON.parse(Buffer.concat(parts).toString());
      response.writeHead(200, { 'content-type': 'application/json', 'content-length': 13 }).end('{"written":1}');
    });
  }).listen(0, '127.0.0.1', () => console.log('Started at http://127.0.0.1:' + server.address().port));`;

const { Id, ...others } = tweetOf(0);
// The id has a fixed width, so that the head of the request is made once.
const SCRIPT = `
  local rest = [[",${JSON.stringify(others).slice(1)}]]
  local head, serial
  function init(args)
    serial = ${Id} + tonumber(args[1])
    local body = '{"id":"${Id}' .. rest
    head = wrk.format('POST', nil, { ['Content-Type'] = 'application/json' }, body):sub(1, -#body - 1) .. '{"id":"'
  end
  function request()
    serial = serial + 1
    return head .. string.format('%d', serial) .. rest
  end
  function done(summary, latency)
    local errors = summary.errors
    local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
    print(string.format('{"answered":%d,"failed":%d,"p99":%d}', summary.requests, failed, latency:percentile(99)))
  end`;

const cwd = writeUnit(undefined);
expectStatus(await spaceunit(cwd, ['init', '.', '--archive', 'mongodb']), 0);
writeFileSync(join(cwd, 'peer.mjs'), PEER);
writeFileSync(join(cwd, 'post.lua'), SCRIPT);

const server = await startMongo();
const client = new MongoClient(server.uri);
const db = client.db('events');

async function send(url, seconds, firstSerial) {
  const args = ['-t1', `-c${CONNECTIONS}`, `-d${seconds}s`, '--timeout=30s', '-s', 'post.lua'];
  const target = [`${url}/api/documents/Event`, '--', String(firstSerial)];
  const { stdout } = await promisify(execFile)(process.env.SPACEUNIT_WRK ?? 'wrk', [...args, ...target], { cwd });
  const result = JSON.parse(/^\{.*/m.exec(stdout)[0]);
  assert.equal(result.failed, 0, stdout);
  return result;
}

/** `stored` waits until so many events have arrived where they belong. */
async function measure({ child, shown, ended }, stored) {
  const { stdout, stderr } = await shown('Started');
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(stdout + stderr);
  const before = await stored((await send(url, Math.ceil(SECONDS / 3), 0)).answered);
  const began = performance.now();
  const { answered, p99 } = await send(url, SECONDS, 1e9);
  await stored(before + answered);
  const rate = (answered / (performance.now() - began)) * 1000;
  child.kill('SIGTERM');
  await ended;
  return { rate, 'p99 µs': p99 };
}

async function archived(count) {
  for (const deadline = performance.now() + 120_000; ; await sleep(20)) {
    const found = await db.collection('Event').estimatedDocumentCount();
    if (found >= count) return found;
    assert.ok(performance.now() < deadline, `${found} of ${count} events were archived`);
  }
}

try {
  const figures = await medians({
    'node:http': () => measure(launch(cwd, [], { main: 'peer.mjs' }), (count) => count),
    async spaceunit() {
      await db.dropDatabase();
      await rm(join(cwd, '.spaceunit'), { recursive: true, force: true });
      return measure(launch(cwd, ['run', '.', '--http', '0', `-Dmongo.uri=${server.uri}`]), archived);
    },
  });
  printFigures(`One event a POST on ${CONNECTIONS} connections, in requests a second`, figures);
  printRatio('spaceunit / node:http', figures.spaceunit.rate / figures['node:http'].rate, { atLeast: 0.5 });
} finally {
  killChildren();
  await client.close().finally(() => server.stop());
}
