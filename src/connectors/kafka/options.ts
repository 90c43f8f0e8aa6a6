import { option, type SettingsOf } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';

export const KAFKA_OPTIONS = {
  /** The brokers to ask for the cluster, as `host:port` with commas between them. */
  brokers: option.text().required(),
  /** The topics to read, with commas between them. */
  topics: option.text().required(),
  /** The consumer group, whose members share the partitions and whose offsets say what has been read. */
  groupId: option.text().required(),
  /** Where to begin in a partition for which the group has no offset. */
  startFrom: option.choice<'earliest' | 'latest'>('earliest', 'latest').default('earliest'),
  /** After how many milliseconds of silence a member's partitions go to the others, or to its restarted process. */
  sessionTimeout: option.integer({ min: 1000, max: 1_800_000 }).default(10_000),
  /** Connects by TLS, and verifies the brokers. By default, on if any TLS file is given. */
  tls: option.flag(),
  /** A PEM file with the authorities to trust, in place of those of Node.js. */
  tlsCaFile: option.path({ mayBeEmpty: true }),
  /** A PEM file with the client's certificate, for brokers that ask for one. */
  tlsCertFile: option.path({ mayBeEmpty: true }),
  /** A PEM file with that certificate's private key. */
  tlsKeyFile: option.path({ mayBeEmpty: true }),
  /** How the user logs in. */
  saslMechanism: option.choiceInAnyCase<Mechanism>('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'),
  /** The user of a SASL login. */
  username: option.text({ mayBeEmpty: true }),
  /** That user's password. */
  password: option.text({ mayBeEmpty: true }),
};

type Mechanism = 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512';
type Given = SettingsOf<typeof KAFKA_OPTIONS>;

export interface KafkaSettings extends Pick<Given, 'groupId' | 'startFrom' | 'sessionTimeout'> {
  readonly brokers: readonly { host: string; port: number }[];
  readonly topics: readonly string[];
  /** The paths of its files. */
  readonly tls: Readonly<Record<'ca' | 'cert' | 'key', string | undefined>> | undefined;
  readonly sasl: { mechanism: Mechanism; username: string; password: string } | undefined;
}

const BROKER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
const USUAL_PORT = 9092;

/** Throws an OptionError for options that do not go together. */
export function kafkaSettingsOf(given: Given): KafkaSettings {
  const { groupId, startFrom, sessionTimeout } = given;
  const brokers = itemsOf(given.brokers).map((address) => {
    const [, ipv6, host = ipv6, port = USUAL_PORT] = BROKER.exec(address) ?? [];
    if (host && Number(port) <= 65_535) return { host, port: Number(port) };
    throw new OptionError('brokers', 'must be addresses such as localhost:9092, with commas between them');
  });
  const topics = [...new Set(itemsOf(given.topics))];
  const odd = topics.find((topic) => !/^[\w.-]{1,249}$/.test(topic));
  if (odd !== undefined)
    throw new OptionError('topics', `must be names with commas between them, and "${odd}" is none`);
  return { brokers, topics, groupId, startFrom, sessionTimeout, tls: tlsOf(given), sasl: saslOf(given) };
}

function itemsOf(text: string): string[] {
  return text.split(',').map((item) => item.trim());
}

function tlsOf({ tls, tlsCaFile: ca, tlsCertFile: cert, tlsKeyFile: key }: Given): KafkaSettings['tls'] {
  if (!cert !== !key) throw new OptionError(cert ? 'tlsKeyFile' : 'tlsCertFile', 'is needed for a client certificate');
  if (tls === false && (ca || cert))
    throw new OptionError(ca ? 'tlsCaFile' : 'tlsCertFile', 'has no effect while tls is false');
  return tls || ca || cert ? { ca, cert, key } : undefined;
}

function saslOf({ saslMechanism, username, password }: Given): KafkaSettings['sasl'] {
  if (!saslMechanism && !username && !password) return undefined;
  if (saslMechanism && username && password) {
    return { mechanism: saslMechanism.toUpperCase() as Mechanism, username, password };
  }
  throw new OptionError(
    !username ? 'username' : !password ? 'password' : 'saslMechanism',
    'is needed for a SASL login',
  );
}
