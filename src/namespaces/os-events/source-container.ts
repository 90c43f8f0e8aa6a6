import { pickOptions, readOptions } from '../../common/declaration.js';
import { KAFKA_OPTIONS, kafkaSettingsOf } from '../../connectors/kafka/options.js';
import type { Lifecycle } from '../../kernel/definition.js';
import { KAFKA_SOURCE_OPTIONS, KafkaSource } from '../../sources/kafka-source.js';
import { SOURCE_OPTIONS, SourceContainer } from '../../sources/source-container.js';
import { builtIn } from '../built-in.js';
import { claimName } from './container.js';

const lifecycle: Lifecycle<SourceContainer> = {
  // Other containers declare their classes, and so the ids of their types, as they start.
  ready: (container) => container.autoStart && container.start(),
  stop: (container) => container.stop(),
  destroy: (container) => container.destroy(),
  idle: (container) => container.idle(),
  activity: (container) => container.activity,
};

export const sourceContainer = builtIn({
  classNames: ['spaceunit#SourceContainer'],
  type: SourceContainer,
  options: SOURCE_OPTIONS,
  autowired: ['gigaSpace'],
  check: (options) => claimName(options, 'source-container'),
  lifecycle,
});

export const kafkaSource = builtIn({
  classNames: ['spaceunit#KafkaSource'],
  type: KafkaSource,
  options: KAFKA_SOURCE_OPTIONS,
  autowired: ['gigaSpace'],
  check(options) {
    claimName(options, 'kafka-source');
    const given = options.constants();
    // What a bean supplies is checked at the start.
    if (Object.keys(KAFKA_OPTIONS).some((name) => options.given(name) && !(name in given))) return;
    kafkaSettingsOf(readOptions(KAFKA_OPTIONS, pickOptions(KAFKA_OPTIONS, given as never)));
  },
  lifecycle,
});
