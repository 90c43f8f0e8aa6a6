import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { option, type OptionsOf, pickOptions, readOptions } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';

export const PARQUET_OPTIONS = {
  /** A folder, or `s3://bucket/prefix`. Each type gets a folder in it. */
  url: option.text().required(),
  /** The property that sorts rows into Hive-style folders: by its day in UTC if it is a time, and else by its value. */
  partitionBy: option.text(),
  /** The URL of an S3 server other than Amazon's. */
  endpoint: option.text(),
  /** The bucket's region. By default `AWS_REGION`, else `us-east-1`. */
  region: option.text(),
  /** With the secret key, the login to S3. By default the AWS SDK finds one, as in `AWS_ACCESS_KEY_ID` or a role. */
  accessKeyId: option.text(),
  /** The secret of the access key. */
  secretAccessKey: option.text(),
  /** How many milliseconds S3 may be silent during a request. */
  requestTimeout: option.milliseconds({ min: 1 }).default(10_000),
};

export interface S3Settings {
  readonly bucket: string;
  /** Empty, or ending in a slash. */
  readonly prefix: string;
  readonly endpoint: string | undefined;
  readonly region: string | undefined;
  readonly credentials: { readonly accessKeyId: string; readonly secretAccessKey: string } | undefined;
  readonly requestTimeout: number;
}

export interface ParquetSettings {
  /** For a folder, its absolute path. */
  readonly location: string;
  readonly partitionBy: string | undefined;
  readonly s3: S3Settings | undefined;
}

const HAS_SCHEME = /^[a-z][a-z\d+.-]+:\//i;
const S3_URL = /^s3:\/\/([\w.-]+)(\/[^?#]*)?$/i;

/** `root` is where a relative folder starts. */
export function parquetSettings(options: OptionsOf<typeof PARQUET_OPTIONS>, root = '.'): ParquetSettings {
  const { url, partitionBy, requestTimeout, ...access } = readOptions(
    PARQUET_OPTIONS,
    pickOptions(PARQUET_OPTIONS, options),
  );
  const folder = folderOf(url);
  if (folder !== undefined) {
    const forS3 = { ...access, requestTimeout: options.requestTimeout };
    const [given] = Object.entries(forS3).find(([, value]) => value !== undefined) ?? [];
    if (given) throw new OptionError(given, 'is for S3, and the url is a folder. Write s3://bucket/prefix');
    return { location: resolve(root, folder), partitionBy, s3: undefined };
  }

  const [, bucket, path = ''] = S3_URL.exec(url) ?? [];
  const parts = path.split('/').filter(Boolean);
  if (!bucket || parts.some((part) => part === '.' || part === '..')) {
    throw new OptionError(
      'url',
      'must be a folder or s3://bucket/prefix. A server and a login have options of their own',
    );
  }
  const { endpoint, region, accessKeyId, secretAccessKey } = access;
  if (endpoint !== undefined && !(/^https?:\/\/[^@?#]+$/i.test(endpoint) && URL.canParse(endpoint))) {
    throw new OptionError('endpoint', 'must look like https://host:port, without a login');
  }
  if (accessKeyId && !secretAccessKey) throw new OptionError('secretAccessKey', 'is required with an access key id');
  if (secretAccessKey && !accessKeyId) throw new OptionError('accessKeyId', 'is required with a secret access key');
  const credentials = accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined;
  const prefix = parts.map((part) => `${part}/`).join('');
  return {
    location: ['s3:/', bucket, ...parts].join('/') + (endpoint ? ` at ${new URL(endpoint).host}` : ''),
    partitionBy,
    s3: { bucket, prefix, endpoint, region, credentials, requestTimeout },
  };
}

function folderOf(url: string): string | undefined {
  if (url.startsWith('file:///')) return fileURLToPath(url);
  return HAS_SCHEME.test(url) ? undefined : url;
}
