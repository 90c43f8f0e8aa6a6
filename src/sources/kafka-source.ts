import { type OptionsOf, pickOptions, readOptions } from '../common/declaration.js';
import { defaultLogger, type Logger } from '../common/logger.js';
import { withPackages } from '../common/optional-packages.js';
import { faultOf } from '../connectors/kafka/faults.js';
import type { Member } from '../connectors/kafka/member.js';
import { KAFKA_OPTIONS, type KafkaSettings, kafkaSettingsOf } from '../connectors/kafka/options.js';
import type { KafkaRecord } from '../connectors/kafka/records.js';
import { SourceContainer, WRITING_OPTIONS } from './source-container.js';
import type { Source } from './source.js';

export const KAFKA_SOURCE_OPTIONS = { ...WRITING_OPTIONS, ...KAFKA_OPTIONS };

export interface KafkaSourceOptions extends OptionsOf<typeof WRITING_OPTIONS & typeof KAFKA_OPTIONS> {}

/** Writes the records of Kafka topics into a space, as a member of a consumer group. */
export class KafkaSource extends SourceContainer {
  constructor(options: KafkaSourceOptions) {
    const settings = readOptions(KAFKA_SOURCE_OPTIONS, options);
    const source = new KafkaTopics(kafkaSettingsOf(settings), settings.logger ?? defaultLogger());
    super({ ...pickOptions(WRITING_OPTIONS, options), source }, 'kafka-source');
  }
}

class KafkaTopics implements Source<KafkaRecord> {
  readonly location: string;
  #member: Member | undefined;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly logger: Logger,
  ) {
    const brokers = settings.brokers.map(({ host, port }) => `${host}:${port}`);
    this.location = `kafka://${brokers.join()}/${settings.topics.join()}`;
  }

  async *batches(signal: AbortSignal): AsyncGenerator<KafkaRecord[]> {
    const loading = import('../connectors/kafka/member.js');
    const { Member } = await withPackages('A Kafka source', ['@platformatic/kafka'], loading);
    try {
      this.#member = new Member(this.settings, this.logger);
      yield* this.#member.batches(signal);
    } catch (error) {
      throw faultOf(error, this.location);
    } finally {
      this.#member = undefined;
    }
  }

  acknowledge(records: readonly KafkaRecord[]): void {
    this.#member!.acknowledge(records.at(-1)!);
  }

  idOf({ position }: KafkaRecord): string {
    return position;
  }

  holdsBatch(): boolean {
    return this.#member!.holdsBatch;
  }

  async lag(): Promise<number | undefined> {
    return this.#member?.lag();
  }
}
