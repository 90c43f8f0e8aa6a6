import { setMaxListeners } from 'node:events';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
  type S3ServiceException,
} from '@aws-sdk/client-s3';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { S3Settings } from './options.js';
import type { Storage } from './storage.js';

const NODE_NOTICE_OFF = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';
const LOGIN_ADVICE = 'Set access-key-id and secret-access-key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
const GRANT_ADVICE = 'Check the login, which needs s3:ListBucket, s3:GetObject and s3:PutObject.';
/** Errors that pass, although their status blames the client. */
const PASSING = new Set(['RequestTimeout', 'IncompleteBody', 'ConditionalRequestConflict', 'NoSuchKey']);

/** Each file is one PUT, which S3 shows whole or not at all, and answers once it is durable. */
export class S3Storage implements Storage {
  readonly #client: S3Client;
  readonly #closed = new AbortController();

  constructor(
    private readonly settings: S3Settings,
    private readonly location: string,
  ) {
    const { endpoint, region, credentials, requestTimeout } = settings;
    setMaxListeners(0, this.#closed.signal);
    this.#client = quietClient({
      endpoint,
      credentials,
      region: region ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || 'us-east-1'),
      followRegionRedirects: true,
      forcePathStyle: endpoint !== undefined,
      // The signature covers the content, and many other servers refuse the newer checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      // A limit on the whole request would fail a large file on a slow line.
      requestHandler: { connectionTimeout: requestTimeout, socketTimeout: requestTimeout },
    });
  }

  async put(path: string, content: readonly Uint8Array[], signal: AbortSignal = this.#closed.signal): Promise<void> {
    const command = new PutObjectCommand({ ...this.#object(path), Body: Buffer.concat(content) });
    await this.#client.send(command, { abortSignal: signal });
  }

  async putIfAbsent(path: string, content: Uint8Array): Promise<boolean> {
    try {
      await this.#client.send(
        new PutObjectCommand({ ...this.#object(path), Body: content, IfNoneMatch: '*' }),
        this.#call,
      );
      return true;
    } catch (error) {
      if (statusOf(error) === 412) return false;
      throw error;
    }
  }

  async readText(path: string): Promise<string> {
    const { Body } = await this.#client.send(new GetObjectCommand(this.#object(path)), this.#call);
    return Body!.transformToString();
  }

  async list(folder: string): Promise<string[]> {
    const { Bucket, Key: Prefix } = this.#object(`${folder}/`);
    const { Contents = [] } = await this.#client.send(new ListObjectsV2Command({ Bucket, Prefix }), this.#call);
    return Contents.map(({ Key }) => Key!.slice(Prefix.length)).sort();
  }

  async remove(path: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand(this.#object(path)), this.#call);
  }

  explain(cause: unknown): Error {
    const { name } = cause as Error;
    const status = statusOf(cause) ?? 0;
    const setup = (text: string): Error => new SetupError(`${this.location}: ${text}`, { cause });
    if (name === 'CredentialsProviderError') return setup(`no login was found. ${LOGIN_ADVICE}`);
    if (name === 'NoSuchBucket') return setup(`the bucket ${this.settings.bucket} does not exist. Create it.`);
    if (status === 401 || status === 403) return setup(`access is refused (${name}). ${GRANT_ADVICE}`);
    const isRefused = status === 501 || (status >= 300 && status < 500 && status !== 408 && status !== 429);
    if (isRefused && !PASSING.has(name)) return setup(`the server answers ${status} ${name}: ${messageOf(cause)}`);
    return new UnavailableError(`${this.location} is unavailable: ${messageOf(cause)}`, { cause });
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.#client.destroy();
  }

  get #call() {
    return { abortSignal: this.#closed.signal };
  }

  #object(path: string) {
    return { Bucket: this.settings.bucket, Key: this.settings.prefix + path };
  }
}

function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}

/** On Node.js 20 the SDK announces that its later releases need 22. This variable is its only switch for that. */
function quietClient(config: S3ClientConfig): S3Client {
  if (NODE_NOTICE_OFF in process.env) return new S3Client(config);
  process.env[NODE_NOTICE_OFF] = 'true';
  try {
    return new S3Client(config);
  } finally {
    delete process.env[NODE_NOTICE_OFF];
  }
}
