import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { ParquetArchiveOperationHandler, SetupError } from 'spaceunit';
import { serverOrSkip } from '../../support/servers/index.ts';
import { startS3 } from '../../support/servers/s3.ts';
import { survivesOutages } from './outage-suite.ts';
import { dataFiles, useReaders } from './parquet-support.ts';
import { behavesLikeAHandler } from './shared-suite.ts';
import { archive, failureOf, narrowed, version } from './support.ts';

/** The suites put numbers of several kinds into these properties, which makes their columns text. */
const MIXED = ['n', 'id', '_id'];

function asWritten(row) {
  const cells = Object.entries(row).map(([column, value]) => {
    const name = column.replace(/_[\da-f]{8}$/, '');
    if (!MIXED.includes(name) || typeof value !== 'string' || Number.isNaN(Number(value))) return [name, value];
    const isLong = /^-?\d+$/.test(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value);
    return [name, isLong ? narrowed(BigInt(value)) : Number(value)];
  });
  return Object.fromEntries(cells);
}

describe('Parquet archive handler', () => {
  const readers = useReaders();
  // The server stores nothing in its first 15 seconds, so it starts while the tests of folders run.
  let starting;
  before(() => void (starting = startS3()).catch(() => {}));
  after(async () => (await starting?.catch(() => undefined))?.stop());
  const read = async (folder) => (await readers.latest(folder)).map(asWritten);

  describe('in a folder', () => {
    let url;
    beforeEach(() => void (url = readers.newFolder()));

    describe('as any handler', () =>
      behavesLikeAHandler({
        handler: () => new ParquetArchiveOperationHandler({ url }),
        read: (table) => (readdirSync(url).includes(table) ? read(join(url, table)) : Promise.resolve([])),
        digits: async (table, column) => (await readers.latest(join(url, table))).map((row) => row[column]),
        tables: async () => readdirSync(url).filter((name) => name !== '_spaceunit'),
        json: true,
        undeclared: asWritten,
      }));

    it('says when the folder cannot be made, and recovers once it can', async () => {
      writeFileSync(join(url, 'in-the-way'), '');
      const handler = new ParquetArchiveOperationHandler({ url: join(url, 'in-the-way/archive') });
      const entry = version('Event', { Id: 1 });
      expect((await failureOf(archive(handler, entry), SetupError)).message).to.include('in-the-way/archive');
      rmSync(join(url, 'in-the-way'));
      await archive(handler, entry).finally(() => handler.destroy());
      expect(await read(join(url, 'in-the-way/archive/Event'))).to.eql([{ Id: 1 }]);
    });

    it('shows only whole files in the folder of a type', async () => {
      const handler = new ParquetArchiveOperationHandler({ url });
      const folder = join(url, 'Event');
      mkdirSync(folder);
      const ends = new Set();
      const look = () =>
        readdirSync(folder).forEach((name) => ends.add(readFileSync(join(folder, name), 'latin1').slice(-4)));
      const timer = setInterval(look, 1);
      const entries = Array.from({ length: 8 }, (_, Id) =>
        version('Event', { Id, bytes: crypto.getRandomValues(Buffer.alloc(60_000)) }),
      );
      for (const entry of entries) await archive(handler, entry);
      clearInterval(timer);
      await handler.destroy();
      expect([...ends]).to.eql(['PAR1']);
    });

    it('deletes the temporary files of a crash, and not those of another process', async () => {
      const folder = join(url, '_spaceunit/tmp');
      mkdirSync(folder, { recursive: true });
      for (const name of ['old.tmp', 'new.tmp']) writeFileSync(join(folder, name), 'PAR1');
      utimesSync(join(folder, 'old.tmp'), 0, 0);
      const handler = new ParquetArchiveOperationHandler({ url });
      await archive(handler, version('Event', { Id: 1 })).finally(() => handler.destroy());
      expect(readdirSync(folder)).to.eql(['new.tmp']);
    });
  });

  describe('on S3', function () {
    this.timeout(300_000);
    let server;
    const handlerWith = (options = {}) =>
      new ParquetArchiveOperationHandler({ url: `s3://${server.bucket}/some/prefix/`, ...server.access, ...options });
    async function download(table) {
      const folder = readers.newFolder();
      await server.download(`some/prefix/${table}/`, folder);
      return folder;
    }

    before(async function () {
      server = await serverOrSkip(this, () => starting);
    });

    it('agrees on the columns when several handlers write at once', async () => {
      const handlers = [1, 2, 3, 4].map(() => handlerWith({ partitionBy: 'key' }));
      const values = [1, 2.5, 3, 4];
      const keys = ['a/b', 'ü ?#', '..', '100%'];
      const calls = handlers.map((handler, Id) =>
        archive(handler, version('Raced', { Id, key: keys[Id], n: values[Id], [`own${Id}`]: true })),
      );
      await Promise.all(calls).finally(() => Promise.all(handlers.map((handler) => handler.destroy())));
      const folder = await download('Raced');
      const expected = values.map((n, Id) => ({ Id, key: keys[Id], key_value: keys[Id], n, [`own${Id}`]: true }));
      expect(await read(folder)).to.have.deep.members(expected);
      expect(dataFiles(folder)).to.have.length(4);
    });

    it('lets a later run win over one whose clock was ahead', async () => {
      const [earlier, later] = [handlerWith(), handlerWith()];
      const metadata = { typeName: 'Run', declaredId: ['id'], id: 1, stamp: (Date.now() + 3_600_000) * 1000 };
      await earlier.archive([version('Run', { id: 1, v: 1 })], { metadataOf: () => metadata });
      await later.archive([version('Run', { id: 1, v: 2 })]);
      await Promise.all([earlier.destroy(), later.destroy()]);
      expect(await read(await download('Run'))).to.eql([{ id: 1, v: 2 }]);
    });

    for (const [what, options, advice] of [
      ['a wrong secret', { secretAccessKey: 'hunter2' }, /access is refused.*s3:PutObject/],
      ['a missing bucket', { url: 's3://missing' }, /bucket missing does not exist/],
    ] as const) {
      it(`asks for a person at ${what}`, async () => {
        const handler = handlerWith(options);
        const call = handler.archive([version('Event', { id: 1 })]).finally(() => handler.destroy());
        expect((await failureOf(call, SetupError)).message)
          .to.match(advice)
          .and.not.include('hunter2');
      });
    }

    it('takes its login from the environment, prints nothing, and lets the process end', async () => {
      const { endpoint, accessKeyId, secretAccessKey } = server.access;
      const script = `
        import { ParquetArchiveOperationHandler, SpaceDocument } from 'spaceunit';
        const handler = new ParquetArchiveOperationHandler({ url: 's3://${server.bucket}/some/prefix', endpoint: '${endpoint}' });
        await handler.archive([new SpaceDocument('Quiet', { id: 1 })]);`;
      const env = {
        AWS_ACCESS_KEY_ID: accessKeyId,
        AWS_SECRET_ACCESS_KEY: secretAccessKey,
        AWS_EC2_METADATA_DISABLED: 'true',
      };
      const { stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env });
      expect(stderr).to.equal('');
      expect(await read(await download('Quiet'))).to.eql([{ id: 1 }]);
    });

    describe('in an outage', () => {
      survivesOutages({
        server: () => server,
        handler: handlerWith,
        read: async (table) => read(await download(table)),
      });
    });
  });
});
