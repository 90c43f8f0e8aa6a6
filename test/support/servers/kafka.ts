import { execFileSync } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { download, findJava } from './cassandra-install.ts';
import { cached } from './install.ts';
import { freePort, HOST, Server } from './server.ts';
import { certify } from './valkey.ts';

const VERSION = '4.4.0';
const CREDENTIALS = { username: 'ada', password: 'hunter2' };

const dependency = (group, artifact, version) =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;

const POM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>spaceunit</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    ${dependency('org.apache.kafka', 'kafka_2.13', VERSION)}
    ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>`;

export interface KafkaOptions {
  /** Also listens at `secureAddress`, for TLS with a SASL login, and at `mutualAddress`, for TLS with `client`'s certificate. */
  secure?: boolean;
  /** Uses the JVM's optimising compiler: slower to start, and what a benchmark needs. */
  optimized?: boolean;
}

export interface KafkaServer extends Server {
  address: string;
  secureAddress: string;
  mutualAddress: string;
  client: { certificate: string; key: string } | undefined;
  tlsCaFile: string;
  /** For PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512. */
  credentials: typeof CREDENTIALS;
}

/** One Apache Kafka broker that is its own controller. */
export async function startKafka({ secure, optimized }: KafkaOptions = {}): Promise<KafkaServer> {
  const java = await findJava();
  const jars = join(await findKafka(java), 'libs', '*');
  const [port, controllerPort] = [await freePort(), await freePort()];
  const [secureAddress, mutualAddress] = [`${HOST}:${await freePort()}`, `${HOST}:${await freePort()}`];
  const client = secure ? await certify() : undefined;
  const jvm = ['-Xmx1g', '-XX:+UseSerialGC', '-XX:-UsePerfData', '-Djava.net.preferIPv4Stack=true', '-cp', jars];
  const quick = '-XX:TieredStopAtLevel=1';
  const { username, password } = CREDENTIALS;

  const server = await new Server('kafka', port, (cwd) => {
    const run = (program, args) => execFileSync(program, args, { cwd, stdio: 'pipe', encoding: 'utf8' });
    const listeners = [
      `PLAINTEXT://${HOST}:${port}`,
      ...(secure ? [`SASL_SSL://${secureAddress}`, `SSL://${mutualAddress}`] : []),
    ];
    const settings = {
      'process.roles': 'broker,controller',
      'node.id': 1,
      'controller.quorum.voters': `1@${HOST}:${controllerPort}`,
      'controller.listener.names': 'CONTROLLER',
      listeners: [...listeners, `CONTROLLER://${HOST}:${controllerPort}`],
      'advertised.listeners': listeners,
      'log.dirs': 'data',
      'auto.create.topics.enable': false,
      'offsets.topic.replication.factor': 1,
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'transaction.state.log.num.partitions': 1,
      'group.initial.rebalance.delay.ms': 0,
      'group.min.session.timeout.ms': 1000,
      ...(client && { ...SECURITY, 'ssl.truststore.location': client.certificate }),
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${String(value)}\n`);
    writeFileSync(join(cwd, 'server.properties'), lines.join(''));
    if (secure) {
      const keytool = (args) =>
        run(join(dirname(realpathSync(java)), 'keytool'), `${args} -keystore keystore -storepass secret`.split(' '));
      keytool(`-genkeypair -keyalg EC -dname CN=broker -ext SAN=ip:${HOST}`);
      keytool('-exportcert -rfc -file ca.pem');
    }
    const logins = [256, 512].flatMap((bits) => ['-S', `SCRAM-SHA-${bits}=[name=${username},password=${password}]`]);
    const format = ['format', '-t', 'c3BhY2V1bml0LWthZmthMQ', '-c', 'server.properties', ...logins];
    run(java, [quick, ...jvm, 'kafka.tools.StorageTool', ...format]);
    const args = [...(optimized ? [] : [quick]), ...jvm, 'kafka.Kafka', 'server.properties'];
    return { program: java, args, ready: /Kafka Server started/ };
  }).start();

  return Object.assign(server, {
    address: `${HOST}:${port}`,
    secureAddress,
    mutualAddress,
    client,
    tlsCaFile: join(server.folder, 'ca.pem'),
    credentials: CREDENTIALS,
  });
}

const SCRAM = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
const SECURITY = {
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL',
  'ssl.truststore.type': 'PEM',
  'listener.name.ssl.ssl.client.auth': 'required',
  'ssl.keystore.location': 'keystore',
  'ssl.keystore.password': 'secret',
  'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
  'listener.name.sasl_ssl.plain.sasl.jaas.config':
    'org.apache.kafka.common.security.plain.PlainLoginModule required ' +
    `user_${CREDENTIALS.username}="${CREDENTIALS.password}";`,
  'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': SCRAM,
  'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': SCRAM,
};

async function findKafka(java: string): Promise<string> {
  const otherwise = 'set KAFKA_HOME to an unpacked Apache Kafka 4';
  return (
    process.env.KAFKA_HOME ?? cached(`kafka-${VERSION}`, (folder) => download(POM, folder, 'libs', java, otherwise))
  );
}
