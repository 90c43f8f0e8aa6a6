export { ConfigurationError, type Diagnostic } from './diagnostic.js';
export { SpaceUnitError } from './errors.js';
export type { Logger } from './logger.js';
