import { execFileSync } from 'node:child_process';
import { readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { findJars, findJava } from './cassandra-install.ts';
import { freePort, HOST, Server } from './server.ts';

export interface CassandraOptions {
  /** Syncs the commit log before each acknowledgement, and the schema at each change, so that both survive `kill()`. */
  crashSafe?: boolean;
  /** Admits only those who log in. The superuser is in `credentials`. */
  login?: boolean;
  /** Uses the JVM's optimising compiler and more heap: slower to start, and what a benchmark needs. */
  optimized?: boolean;
  /** Also takes TLS connections, with a certificate of its own that is in `tlsCaFile`. */
  tls?: boolean;
  /** More keys for cassandra.yaml. */
  settings?: object;
  /** Its place in a cluster, whose nodes share their ports. */
  member?: { host: string; port: number; storagePort: number };
}

export interface CassandraServer extends Server {
  localDataCenter: string;
  credentials: { username: string; password: string } | undefined;
  tlsCaFile: string;
  /** For the `Client` of cassandra-driver. */
  clientOptions: object;
}

const EXPORTS = [
  'java.base/jdk.internal.misc',
  'java.base/java.lang.ref',
  'java.management/com.sun.jmx.remote.security',
  'java.management.rmi/com.sun.jmx.remote.internal.rmi',
  'java.rmi/sun.rmi.registry',
  'java.rmi/sun.rmi.server',
  'java.sql/java.sql',
  'jdk.unsupported/sun.misc',
];

const OPENS = [
  ...['io', 'nio', 'util', 'lang', 'lang.module', 'lang.reflect'].map((name) => `java.base/java.${name}`),
  ...['loader', 'math', 'module', 'ref', 'reflect', 'util.jar'].map((name) => `java.base/jdk.internal.${name}`),
  'java.base/sun.nio.ch',
  'jdk.management/com.sun.management.internal',
];

const LOGBACK = `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%level %date{HH:mm:ss.SSS} %msg%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>`;

/** One node of Apache Cassandra 5.0. */
export async function startCassandra(options: CassandraOptions = {}): Promise<CassandraServer> {
  const java = await findJava();
  const jars = await findJars(java);
  const { host, port, storagePort } = options.member ?? {
    host: HOST,
    port: await freePort(),
    storagePort: await freePort(),
  };
  const settings = settingsOf(options, host, port, storagePort);
  const server = await new Server('cassandra', port, (folder) => {
    // JSON is YAML.
    writeFileSync(join(folder, 'cassandra.yaml'), JSON.stringify(settings, null, 2));
    writeFileSync(join(folder, 'logback.xml'), LOGBACK);
    if (options.tls) createCertificate(java, folder);
    return { program: java, args: argumentsOf(options, jars, folder), ready: /Startup complete/ };
  }).start();
  if (options.login) await server.untilLogged(/Created default superuser/);
  const localDataCenter = 'datacenter1';
  const credentials = options.login ? { username: 'cassandra', password: 'cassandra' } : undefined;
  const clientOptions = { contactPoints: [`${host}:${port}`], localDataCenter, ...(credentials && { credentials }) };
  return Object.assign(server, {
    host,
    localDataCenter,
    credentials,
    clientOptions,
    tlsCaFile: join(server.folder, 'ca.pem'),
  });
}

/** Nodes on 127.0.0.1, 127.0.0.2 and so on, which all know that the others are up. */
export async function startCassandraCluster(size: number): Promise<CassandraServer[]> {
  const [port, storagePort] = [await freePort(), await freePort()];
  const start = (at: number) => {
    const initial_token = String((2n ** 64n / BigInt(size)) * BigInt(at) - 2n ** 63n + 1n);
    const member = { host: `127.0.0.${at + 1}`, port, storagePort };
    return startCassandra({ member, settings: { initial_token, auto_bootstrap: false } });
  };
  const seed = await start(0);
  const nodes = [seed, ...(await Promise.all(Array.from({ length: size - 1 }, (_, at) => start(at + 1))))];
  for (const node of nodes) {
    for (const other of nodes) if (other !== node) await node.untilLogged(new RegExp(`${other.host}:\\d+ is now UP`));
  }
  return nodes;
}

function createCertificate(java: string, cwd: string): void {
  const keytool = (args: string) =>
    execFileSync(
      join(dirname(realpathSync(java)), 'keytool'),
      `${args} -alias node -keystore keystore -storepass secret`.split(' '),
      { cwd, stdio: 'pipe' },
    );
  keytool(`-genkeypair -keyalg EC -dname CN=node -ext SAN=ip:${HOST}`);
  keytool('-exportcert -rfc -file ca.pem');
}

function settingsOf(
  { crashSafe, login, tls, settings }: CassandraOptions,
  host: string,
  port: number,
  storagePort: number,
): object {
  const seeds = `${HOST}:${storagePort}`;
  return {
    partitioner: 'org.apache.cassandra.dht.Murmur3Partitioner',
    endpoint_snitch: 'SimpleSnitch',
    seed_provider: [{ class_name: 'org.apache.cassandra.locator.SimpleSeedProvider', parameters: [{ seeds }] }],
    listen_address: host,
    rpc_address: host,
    storage_port: storagePort,
    native_transport_port: port,
    num_tokens: 1,
    auto_snapshot: false,
    // A loaded machine is slow, not down.
    write_request_timeout: '10000ms',
    read_request_timeout: '10000ms',
    ...(crashSafe ? { commitlog_sync: 'batch' } : { commitlog_sync: 'periodic', commitlog_sync_period: '10000ms' }),
    ...(login && { authenticator: 'PasswordAuthenticator', authorizer: 'CassandraAuthorizer' }),
    ...(tls && {
      client_encryption_options: { enabled: true, optional: true, keystore: 'keystore', keystore_password: 'secret' },
    }),
    ...settings,
  };
}

function argumentsOf({ crashSafe, optimized, member }: CassandraOptions, jars: string, folder: string): string[] {
  const properties = {
    'cassandra.config': pathToFileURL(join(folder, 'cassandra.yaml')).href,
    'cassandra.storagedir': folder,
    'cassandra-foreground': 'yes',
    'cassandra.skip_wait_for_gossip_to_settle': 0,
    'cassandra.superuser_setup_delay_ms': 0,
    'cassandra.unsafesystem': !crashSafe,
    'cassandra.test.flush_local_schema_changes': Boolean(crashSafe),
    'chronicle.analytics.disable': true,
    'io.netty.tryReflectionSetAccessible': true,
    'java.io.tmpdir': folder,
    'java.net.preferIPv4Stack': true,
    'jdk.attach.allowAttachSelf': true,
    'logback.configurationFile': join(folder, 'logback.xml'),
  };
  const jamm = readdirSync(jars).find((jar) => jar.startsWith('jamm-'));
  if (!jamm) throw new Error(`${jars} does not hold Cassandra's jars`);
  return [
    ...(optimized ? ['-Xms3g', '-Xmx3g'] : ['-Xms512m', member ? '-Xmx768m' : '-Xmx1g', '-XX:TieredStopAtLevel=1']),
    '-XX:+UseParallelGC',
    '-XX:-UsePerfData',
    `-javaagent:${join(jars, jamm)}`,
    ...EXPORTS.map((name) => `--add-exports=${name}=ALL-UNNAMED`),
    ...OPENS.map((name) => `--add-opens=${name}=ALL-UNNAMED`),
    ...Object.entries(properties).map(([name, value]) => `-D${name}=${value}`),
    '-cp',
    join(jars, '*'),
    'org.apache.cassandra.service.CassandraDaemon',
  ];
}
