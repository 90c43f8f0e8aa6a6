export { KafkaSource, type KafkaSourceOptions } from './kafka-source.js';
export { SourceContainer, type SourceContainerOptions } from './source-container.js';
export type { Source, SourceRecord } from './source.js';
