export { ConfigurationError, type Diagnostic, type SourceLocation } from './diagnostic.js';
export { SpaceUnitError } from './errors.js';
export type { Logger } from './logger.js';
