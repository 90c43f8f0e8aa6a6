export type { Source, SourceRecord } from './source.js';
