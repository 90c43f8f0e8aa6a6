// Each layer's index lists its share of the public API.
export * from './archive/index.js';
export * from './events/index.js';
export * from './space/index.js';
export * from './query/index.js';
export * from './common/index.js';
