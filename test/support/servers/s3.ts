import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateBucketCommand,
  GetObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { findProgram } from './install.ts';
import { freePort, HOST, Server } from './server.ts';

const BUCKET = 'archive';
const CREDENTIALS = { accessKeyId: 'test', secretAccessKey: 'test-secret' };

/** SeaweedFS with one bucket. Give every client its `access`, or the SDK looks for a login on the network. */
export async function startS3() {
  const program = await findProgram('weed', 'SPACEUNIT_WEED', 'seaweedfs');
  const ports: Record<string, number> = {};
  for (const part of ['s3', 'master', 'volume', 'filer']) {
    for (const flag of ['port', 'port.grpc']) ports[`${part}.${flag}`] = await freePort();
  }
  const server = await new Server('s3', ports['s3.port'], (folder) => ({
    program: 'env',
    args: [
      `AWS_ACCESS_KEY_ID=${CREDENTIALS.accessKeyId}`,
      `AWS_SECRET_ACCESS_KEY=${CREDENTIALS.secretAccessKey}`,
      program,
      'server',
      `-dir=${folder}`,
      `-ip=${HOST}`,
      `-ip.bind=${HOST}`,
      '-master.telemetry=false',
      '-master.peers=none',
      '-master.volumeSizeLimitMB=1024',
      '-volume.max=100',
      '-s3',
      '-s3.port.iceberg=0',
      `-filer.localSocket=${folder}/filer.sock`,
      `-s3.localSocket=${folder}/s3.sock`,
      ...Object.entries(ports).map(([flag, port]) => `-${flag}=${port}`),
    ],
    ready: /Start Seaweed S3 API Server/,
  })).start();

  const endpoint = `http://${HOST}:${server.port}`;
  async function withClient(work) {
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    const client = new S3Client({
      endpoint,
      region: 'us-east-1',
      credentials: { ...CREDENTIALS },
      forcePathStyle: true,
    });
    delete process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED;
    // The server listens a moment before its parts have found each other.
    for (const deadline = Date.now() + 120_000; ; await sleep(100)) {
      try {
        return await work(client);
      } catch (error) {
        if (Date.now() > deadline) throw error;
      } finally {
        client.destroy();
      }
    }
  }
  await withClient((client) => client.send(new CreateBucketCommand({ Bucket: BUCKET })));
  await withClient((client) =>
    client.send(new PutObjectCommand({ Bucket: BUCKET, Key: 'ready', Body: Buffer.alloc(9) })),
  );

  return Object.assign(server, {
    bucket: BUCKET,
    access: { endpoint, ...CREDENTIALS },

    /** Copies all objects under a prefix into a folder. */
    download: (prefix: string, folder: string) =>
      withClient(async (client) => {
        for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket: BUCKET, Prefix: prefix })) {
          for (const { Key } of Contents) {
            const { Body } = await client.send(new GetObjectCommand({ Bucket: BUCKET, Key }));
            const file = join(folder, Key.slice(prefix.length));
            await mkdir(dirname(file), { recursive: true });
            await writeFile(file, await Body.transformToByteArray());
          }
        }
      }),
  });
}
